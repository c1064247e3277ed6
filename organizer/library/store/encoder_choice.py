"""The pretrained encoders that a library has used, and which of them it uses now.

Guesses rest on this record and the stored analyses alone, so they do not need the models' files.
"""

from dataclasses import asdict, dataclass, field

from sqlalchemy import Connection, update

from organizer.library.store.preferences import read_preference, write_preference
from organizer.library.store.schema import revisions

_PREFERENCE = "encoders"


@dataclass
class KnownEncoder:
    kind: str  # of its analyses
    architecture: str
    model: str  # where it was last found: a name on the hub or an absolute path
    digest: str | None = None  # None for one that was used before digests were kept
    revision: str | None = None  # on the hub

    @property
    def location(self) -> str:
        """Stays with the recorded revision, whatever the hub has published since."""
        return f"{self.model.partition('@')[0]}@{self.revision}" if self.revision else self.model


@dataclass
class EncoderChoice:
    on: bool = False
    chosen: list[str] = field(default_factory=list)  # kinds; kept while the deep pass is off
    known: list[KnownEncoder] = field(default_factory=list)
    setting: list[str] = field(default_factory=list)  # `deep.model` at the time of the choice

    @property
    def encoders(self) -> list[KnownEncoder]:
        return [each for each in self.known if each.kind in self.chosen]

    @property
    def in_use(self) -> list[KnownEncoder]:
        return self.encoders if self.on else []


def read_choice(db: Connection) -> EncoderChoice:
    stored = read_preference(db, _PREFERENCE) or {}
    return EncoderChoice(**stored | {"known": [KnownEncoder(**each) for each in stored.get("known", [])]})


def write_choice(db: Connection, choice: EncoderChoice) -> None:
    if [each.kind for each in read_choice(db).in_use] != [each.kind for each in choice.in_use]:
        # Other analyses count now, so whatever was computed from the tracks is stale.
        db.execute(update(revisions).filter_by(name="tracks").values(value=revisions.c.value + 1))
    write_preference(db, _PREFERENCE, asdict(choice))
