"""Why a file's tags were not read or not written."""

from organizer.errors import OrganizerError


class TagError(OrganizerError):
    """The file's tags are damaged, or laid out in a way that we cannot preserve. The file is as it was."""


class ReadOnly(TagError):
    """The file's permissions forbid a change."""


class HardLinked(TagError):
    """The file has another name, often in a torrent that is being seeded."""


class FileChanged(TagError):
    """Another program has changed the file since we last saw it."""
