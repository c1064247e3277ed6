"""Read a feature table: a row per track, with its genre or mood and any number of numeric columns."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from organizer.evaluation.examples import Examples, Representation
from organizer.sheets import Row, Sheet, SheetError, read_sheet

# Never features. Row numbers count among these, since in a table sorted by genre they give the answer away.
_NOT_FEATURES = re.compile(
    r"|genre|(valence|arousal)([ _](mean|std))?|path|title|artist|album|index|unnamed: \d+"
    r"|((track|song|clip|artist|album|genre)[ _]?)?id"
)


@dataclass
class FeatureTable:
    examples: Examples
    features: Representation
    ignored_columns: list[str]
    blank_rows: int


def read_answers(
    path: str | os.PathLike[str], *, mood: bool = False, encoding: str | None = None
) -> tuple[Sheet, bool]:
    """A sheet with a `genre` column or with `valence` and `arousal`, and whether it is the mood that counts."""
    sheet = read_sheet(path, encoding=encoding)
    has_moods = {"valence", "arousal"} <= set(sheet.columns)
    if not has_moods and (mood or "genre" not in sheet.columns):
        wanted = "" if mood else "a column 'genre', or "
        raise SheetError(f"{path} needs a header row with {wanted}the columns 'valence' and 'arousal'.")
    return sheet, mood or "genre" not in sheet.columns


def answered_rows(sheet: Sheet, *, mood: bool) -> list[Row]:
    return [row for row in sheet.rows if ((row["valence"] or row["arousal"]) if mood else row["genre"])]


def read_feature_table(
    path: str | os.PathLike[str], *, mood: bool = False, encoding: str | None = None
) -> FeatureTable:
    """Rows without an answer and columns without a number are left out. Any other gap is an error."""
    sheet, mood = read_answers(path, mood=mood, encoding=encoding)
    rows = answered_rows(sheet, mood=mood)
    if not rows:
        raise SheetError(f"{path} has no rows with a {'rating' if mood else 'genre'}.")
    columns = [name for name in sheet.columns if not _NOT_FEATURES.fullmatch(name) and _has_number(rows, name)]
    if not columns:
        raise SheetError(f"{path} has no columns of numbers to learn from. For a list of audio files, use --csv.")
    answers = ["valence", "arousal"] if mood else []
    numbers, faults = np.empty((len(rows), len(answers) + len(columns))), []
    for row, values in zip(rows, numbers, strict=True):
        try:
            values[:] = [row.number(name) for name in answers + columns]
        except SheetError as error:
            faults.append((row.line, error))
    sheet.refuse(faults)

    artists = [row["artist"] for row in rows]
    sources: list[str | int] = [row["path"] if "path" in sheet.columns else row.line for row in rows]
    if mood:
        examples = Examples.of_moods(numbers[:, :2], artists, sources)
    else:
        examples = Examples.of_genres([row["genre"] for row in rows], artists, sources)
    used = {*columns, *(answers or ["genre"]), "artist"}
    ignored = [name or "(unnamed)" for name in sheet.columns if name not in used]
    features = Representation("table", numbers[:, len(answers) :], "raw")
    return FeatureTable(examples, features, ignored, len(sheet.rows) - len(rows))


def _has_number(rows: list[Row], column: str) -> bool:
    for row in rows:
        with suppress(SheetError):
            row.number(column)
            return True
    return False
