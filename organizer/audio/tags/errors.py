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


class UnseenValue(TagError):
    """A field holds a value that the reader did not show: one in a second tag, or one that cannot be decoded."""

    def __init__(self, field: str, found: str) -> None:
        super().__init__(f"has {found} (--overwrite would replace it)")
        self.field, self.found = field, found


class ReadsDifferently(TagError):
    """A reader does not find in the copy what we put there."""
