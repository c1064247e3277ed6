"""Why a file's tags were not read or not written."""

from organizer.errors import OrganizerError


class TagError(OrganizerError):
    """The file's tags are damaged, or laid out in a way that we cannot preserve. The file is as it was."""
