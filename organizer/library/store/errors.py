"""Why a library cannot be used just now."""

from organizer.errors import OrganizerError


class LibraryError(OrganizerError):
    """The library file cannot be used."""


class BusyError(OrganizerError):
    """Another command or thread is doing the same job on this library."""
