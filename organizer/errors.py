"""Errors that reach the user as one line."""


class OrganizerError(Exception):
    """Something the user can put right. The message names the cause and, where there is one, the remedy."""
