"""What a track's genre and mood fields should hold, and whose values may be replaced. docs/tags.md has the table."""

from collections.abc import Sequence
from enum import Enum
from functools import cache, cached_property
from typing import NamedTuple

from sqlalchemy import Connection

from organizer.audio.tags.genre_codes import genre_names
from organizer.audio.tags.write import Fields
from organizer.genre_names import is_no_genre
from organizer.library.genres.in_tags import TagReader
from organizer.library.genres.splitting import Splitter
from organizer.library.store.genre_table import GenreTree
from organizer.library.tagging.journal import History, Purpose, Write, fields_before
from organizer.library.tracks import Track
from organizer.settings import Settings
from organizer.text import fold


class Reason(Enum):
    """Why a field of a track is not written."""

    UP_TO_DATE = "up to date"
    NOTHING = "nothing to write"
    UNSURE = "unsure"
    THEIRS = "somebody else's"
    ADOPTED = "adopted from the tags"
    UNDONE = "undone"
    NO_GENRE = "none of my genres"


class Choices(NamedTuple):
    include_unsure: bool = False
    overwrite: bool = False
    # Nobody is watching, as in a nightly run, so what the user has undone or edited since stays.
    automatic: bool = False


class Wanted(NamedTuple):
    fields: Fields
    purpose: Purpose = "own"
    # Even a value that the preview could not show may go.
    overwrite: bool = False
    # For "restore": the rows in the journal that it takes back.
    takes_back: tuple[int, ...] = ()


def as_read(texts: Sequence[str]) -> str | None:
    """What the library keeps as the genre of a file with these values."""
    return "; ".join(genre_names(texts)) or None


class GenreRules:
    """Valid for as long as the transaction `db`."""

    def __init__(self, db: Connection, settings: Settings, choices: Choices) -> None:
        self._db, self._settings, self._choices = db, settings, choices
        self.history, self._tree = History(db, "genre", settings.tags.separator), GenreTree(db)
        self._split = Splitter({}, [genre.name for genre in self._tree.by_id.values()])
        # A library has far fewer distinct genre fields than tracks.
        self._holds_a_genre = cache(self._find_a_genre)
        self._tidy_names = cache(self._read_names)
        self._forms = cache(lambda names: (as_read(names), as_read([settings.tags.separator.join(names)])))

    def judge(self, track: Track, in_file: str | None, *, may_restore: bool = True) -> Wanted | Reason:
        """`in_file` is the genre field now, with several values joined by "; "."""
        history, (_, overwrite, automatic) = self.history, self._choices
        guessed, names = self._with_parents([genre.name for genre in track.genres], limit=True), self._to_write(track)
        source = history.source_of(track, in_file) if in_file else history.written.get(track.id)
        if in_file and source and may_restore and (restored := self._restore(track, source)):
            return restored
        if not guessed:
            return Reason.NO_GENRE if track.source == "label" else Reason.NOTHING

        is_ours = in_file is not None and (source is not None or history.set_by_plugin(track, in_file))
        # A further genre that was written and has become unsure stays, as a main one does.
        if (in_file or source) and any(
            self._is_there(each, in_file, source, is_ours) for each in {names or guessed, guessed}
        ):
            return Reason.UP_TO_DATE
        if track.origin == "tags":
            return Reason.ADOPTED
        # A label has had its say once it was written. A repeated run leaves what the user has put over it since.
        personal = track.origin == "track"
        insists = personal and not (automatic and history.had_its_say(track, names))
        if in_file and not (overwrite or insists or is_ours) and self._holds_a_genre(in_file):
            return Reason.THEIRS
        if not names:
            return Reason.UNSURE
        undone = history.undone.get(track.id) if automatic else None
        if undone and (track.source != "label" or (undone.labelled and history.same(undone.value, names))):
            return Reason.UNDONE
        return Wanted(Fields({"genre": names}), "own", overwrite or personal)

    def tidy(self, track: Track) -> Wanted | None:
        """The genres of a labelled track's file under today's names, if they include the label's and differ."""
        if not (track.source == "label" and track.genres and track.file_genre):
            return None
        label = [genre.name for genre in track.genres]
        if track.file_genre == "; ".join(label) and not self._settings.tags.parents:
            return None
        # A merge that was tidied into the file may have been taken back since.
        last = self.history.written.get(track.id)
        untidied = last.old_genre if last and (last.purpose, last.value) == ("tidy", track.file_genre) else None
        for text in filter(None, [track.file_genre, untidied]):
            names = self._tidy_names(text, self._reader.renamed(label))
            if set(label) <= set(names):
                return None if track.file_genre in self._forms(names) else Wanted(Fields({"genre": names}), "tidy")
        return None

    def is_withdrawn(self, track: Track, before: str | None, *, from_label: bool) -> bool:
        """Whether a genre of ours gives way to the one from `before`: its label is gone, and no guess may follow."""
        if track.source == "label":
            return not track.genres or (from_label and track.origin == "tags")
        may_replace = self._choices.overwrite or not (before and self._holds_a_genre(before))
        return from_label and not (may_replace and self._to_write(track))

    def _to_write(self, track: Track) -> tuple[str, ...]:
        all_count = self._choices.include_unsure or track.source == "label"
        return self._with_parents([genre.name for genre in track.genres if all_count or genre.confident], limit=True)

    def _restore(self, track: Track, source: Write) -> Wanted | Reason | None:
        """What was there before our writes, if they are withdrawn."""
        series = source.series
        before = series[-1].old_genre
        # A label that went with a purged track was not taken back.
        from_label = source.labelled and not self.history.is_purged(source)
        if before == track.file_genre or not self.is_withdrawn(track, before, from_label=from_label):
            return None
        undone = self.history.undone.get(track.id)
        if self._choices.automatic and undone and undone.purpose == "restore":
            return Reason.UNDONE
        fields = fields_before(self._db, series[-1].id).only(["genre"])
        return Wanted(fields, "restore", takes_back=tuple(write.id for write in series))

    def _is_there(self, names: tuple[str, ...], in_file: str | None, source: Write | None, is_ours: bool) -> bool:
        listed, joined = self._forms(names)
        if in_file is None:
            # A genre such as "Other" reads back as none.
            return listed is None and source is not None and source.value == "; ".join(names)
        if not is_ours:
            # We follow a change of spelling in our own tags only.
            return fold(in_file) in (fold(listed or ""), fold(joined or ""))
        if source is None or len(names) == 1:
            return in_file in (listed, joined)
        as_set = source.joined in (None, self._settings.tags.always_join)
        return as_set and (in_file == joined or (in_file == listed and source.joined is False))

    def _with_parents(self, names: list[str], *, limit: bool) -> tuple[str, ...]:
        names = names[:1] if limit and self._settings.tags.main_genre_only else names
        if not self._settings.tags.parents:
            return tuple(names)
        above = (up.name for genre in map(self._tree.named, names) if genre for up in self._tree.ancestors(genre.id))
        return tuple(dict.fromkeys([*names, *above]))

    def _find_a_genre(self, in_file: str) -> bool:
        return any(self._tree.named(value) or not is_no_genre(value) for value in self._split(in_file))

    @cached_property
    def _reader(self) -> TagReader:
        return TagReader(self._db, self._settings.labels)

    def _read_names(self, in_file: str, label: tuple[str, ...]) -> tuple[str, ...]:
        """Empty if a value would be lost that may be a genre."""
        reader = self._reader
        if not all(reader.meaning(value) or is_no_genre(value) for value in reader.values(in_file)):
            return ()
        return self._with_parents(reader.genres(in_file, label), limit=False)


class MoodRules:
    """A rating may have been given to a whole folder, and nothing records which were, so each counts as a guess."""

    def __init__(self, db: Connection, settings: Settings, choices: Choices) -> None:
        self._history, self._choices = History(db, "mood", settings.tags.separator), choices

    def judge(self, track: Track, word: str | None, confident: bool) -> Wanted | Reason:
        in_file, (include_unsure, overwrite, automatic) = track.file_mood, self._choices
        if word is None:
            return Reason.NOTHING
        if in_file == word:
            return Reason.UP_TO_DATE
        if in_file and not self._history.source_of(track, in_file):
            if fold(in_file) == fold(word):
                return Reason.UP_TO_DATE
            if not overwrite:
                return Reason.THEIRS
        if not (confident or include_unsure):
            return Reason.UNSURE
        if automatic and track.id in self._history.undone:
            return Reason.UNDONE
        return Wanted(Fields({"mood": [word]}), "own", overwrite)
