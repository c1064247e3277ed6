"""What a job did to files, and which it left alone."""

from dataclasses import dataclass, field

from organizer.audio.tags.errors import HardLinked, TagError


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str
    # Trouble with the disk, as against a file that we chose to leave alone.
    failed: bool = False

    @classmethod
    def because(cls, path: str, error: TagError | OSError) -> "Skipped":
        if isinstance(error, OSError):
            return cls(path, (error.strerror or str(error)).lower(), failed=True)
        hint = " (the setting tags.break_hard_links would include it)" if isinstance(error, HardLinked) else ""
        return cls(path, f"{error}{hint}")


@dataclass
class Report:
    changed: int = 0
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return any(skipped.failed for skipped in self.skipped)
