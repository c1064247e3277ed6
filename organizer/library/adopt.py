"""Turn the genres that are already in the files into labels."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection, select

from organizer.errors import OrganizerError
from organizer.genre_names import clean_name
from organizer.library.labels import Label, LabelReport, read_labels, store_labels
from organizer.library.store import Library
from organizer.library.store.genre_table import current_names
from organizer.library.store.schema import tracks
from organizer.library.store.steps import recorded
from organizer.library.tagging.journal import written_by_us
from organizer.settings import LabelSettings
from organizer.text import fold


def genres_in_tags(library: Library, only: Sequence[str] = ()) -> Counter[str]:
    """What `adopt_tags` would adopt: the number of tracks for each genre."""
    with library.read() as db:
        return Counter(_adoptable(db, library.settings.labels, only).values())


def adopt_tags(library: Library, only: Sequence[str] = ()) -> LabelReport:
    """Label tracks with the first of their file's genres that is wanted, after the aliases in the settings.

    `only` takes the place of the setting `labels.only`. The user's own labels stay, and what we wrote is never adopted.
    """
    with recorded(library, "labels") as step:
        found = _adoptable(step.db, library.settings.labels, only)
        report = store_labels(step, {id_: Label((genre,), "tags") for id_, genre in found.items()})
    report.step = step.number
    return report


def _adoptable(db: Connection, settings: LabelSettings, only: Sequence[str]) -> dict[int, str]:
    aliases = {fold(name): alias for name, alias in settings.aliases.items()}
    spelled = {fold(name): name for name in only or settings.only} | current_names(db)
    wanted = {fold(spelled[fold(name)]) for name in only or settings.only}
    ours = written_by_us(db)
    given = {id_ for id_, label in read_labels(db).items() if label.origin != "tags"}

    def choose(in_file: str) -> str | None:
        for value in [in_file] if fold(in_file) in aliases else in_file.split(";"):
            try:
                name = clean_name(aliases.get(fold(value), value))
            except OrganizerError:
                continue
            name = spelled.setdefault(fold(name), name)
            if not wanted or fold(name) in wanted:
                return name
        return None

    tagged = select(tracks.c.id, tracks.c.file_genre).where(~tracks.c.missing, tracks.c.file_genre.is_not(None))
    rows = [
        (id_, in_file)
        for id_, in_file in db.execute(tagged.order_by(tracks.c.path))
        if id_ not in given and id_ not in ours
    ]
    # Commonest first, so that its spelling is the one that is kept.
    chosen = {in_file: choose(in_file) for in_file, _ in Counter(in_file for _, in_file in rows).most_common()}
    return {id_: genre for id_, in_file in rows if (genre := chosen[in_file])}
