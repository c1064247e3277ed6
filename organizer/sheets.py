"""Read CSV files as people and spreadsheets save them, and write ones that spreadsheets open safely."""

import csv
import io
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from organizer.decoding import ADVICE, Decoded, decode
from organizer.errors import OrganizerError
from organizer.text import fold, plural, printable

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_FAULTS_SHOWN = 10
_SYNONYMS = {"file": "path", "filename": "path", "file name": "path", "file path": "path", "filepath": "path"}
# A spreadsheet takes a cell that starts like this for a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
# Read after a sheet's last line: if it does not come out as a row of its own, a quoted cell was never closed.
_END = "\0"


class SheetError(OrganizerError):
    """A sheet cannot be used. The message names its rows as a spreadsheet numbers them."""


@dataclass(slots=True)
class Row:
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        """The trimmed text; empty if the row or the sheet lacks the column."""
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        """A finite number with a decimal point or comma. The error leaves naming the row to `Sheet.refuse`."""
        try:
            value = float(fold(self[column]).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise SheetError(f"{column} is '{self[column]}', not a number." if self[column] else f"{column} is empty.")
        return value


@dataclass
class Sheet:
    path: Path
    columns: list[str]  # Folded to lower case; empty for a column with no name.
    rows: list[Row]
    encoding_assumed: bool = False  # See `decoding.Decoded`.

    def refuse(self, faults: Iterable[tuple[int, object]]) -> None:
        """Raise one error for these (row number, cause) pairs, if there are any."""
        lines = [printable(f"row {line}: {cause}") for line, cause in sorted(faults, key=lambda fault: fault[0])]
        if lines:
            more = [f"and {len(lines) - _FAULTS_SHOWN:,} more."] if len(lines) > _FAULTS_SHOWN else []
            opening = f"{self.path} has {plural(len(lines), 'bad row')}, so none of it was used."
            raise SheetError("\n  ".join([opening, *lines[:_FAULTS_SHOWN], *more]))


def read_sheet(
    path: str | os.PathLike[str],
    required: Sequence[str] = (),
    *,
    encoding: str | None = None,
    max_bytes: int = MAX_BYTES,
) -> Sheet:
    """Read a sheet whose header has the `required` columns. Title lines and empty rows are skipped."""
    decoded = _read_text(Path(path), encoding, max_bytes)
    text = decoded.text
    separator, header_line, header = _find_header(text, required, path)
    columns = _names(header)
    sheet = Sheet(Path(path), columns, [], decoded.assumed)
    # A spreadsheet would have padded the header, so further cells are a hand-typed "Jazz; Vocal".
    genres_run_on = separator == ";" and columns[-1] == "genre" and len(header) == len(columns)
    faults = []
    for line, cells, source in islice(_records(text, separator), header_line, None):
        if len(cells) > len(columns) and genres_run_on:
            cells[len(columns) - 1 :] = ["; ".join(filter(None, cells[len(columns) - 1 :]))]
        if source and _swallows_rows(source, zip(columns, cells, strict=False), separator, len(columns), required):
            faults.append((line, "a quotation mark is left open, which would swallow the rows after it."))
        elif any(cells[len(columns) :]):
            faults.append((line, f"it has more cells than the header. Put quotes around any with '{separator}'."))
        elif any(cells) and not (fold(cells[0]) == columns[0] and _names(cells) == columns):
            sheet.rows.append(Row(line, dict(zip(columns, map(_unguard, cells), strict=False))))
    misread = (row for row in sheet.rows if decoded.misread(row["genre"]))
    faults += [(row.line, f"'{row['genre']}' looks like another encoding, misread. {ADVICE}") for row in misread]
    sheet.refuse(faults)
    return sheet


def write_sheet(path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write UTF-8 with the mark that Excel needs. An older file is replaced only once the new one is whole."""
    if Path(path).suffix.lower() != ".csv":
        raise SheetError(f"{path} should end in .csv.")
    text = io.StringIO()
    csv.writer(text).writerows([header, *([_guard(cell) for cell in row] for row in rows)])
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name}.partial")
    try:
        partial.write_bytes(text.getvalue().encode("utf-8-sig", errors="replace"))
        partial.replace(target)
    except OSError as error:
        raise SheetError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def _read_text(path: Path, encoding: str | None, max_bytes: int) -> Decoded:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1) if path.stat().st_size <= max_bytes else None
    except OSError as error:
        raise SheetError(f"Cannot read {path}: {error.strerror}.") from error
    if data is None or len(data) > max_bytes or max(data.count(b"\n"), data.count(b"\r")) > MAX_ROWS:
        raise SheetError(f"{path} is too large. A sheet may have {max_bytes // 10**6} MB and {MAX_ROWS:,} rows.")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise SheetError(f"{path} is a workbook. Save it as CSV.")
    try:
        return decode(data, path, encoding)
    except OrganizerError as error:
        raise SheetError(*error.args) from None


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str], str]]:
    """Each row's number and cells and, if it takes up several lines, its text."""
    lines = [*io.StringIO(text, newline=""), _END]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = start = 0
    try:
        for number, cells in enumerate(reader, 1):
            if cells != [_END]:
                source = "".join(lines[start : reader.line_num]) if reader.line_num > start + 1 else ""
                yield number, [cell.strip() for cell in cells], source
            start = reader.line_num
    except csv.Error:  # The cell has outgrown the reader's limit.
        yield number + 1, [], _END


def _swallows_rows(
    source: str, cells: Iterable[tuple[str, str]], separator: str, width: int, required: Sequence[str]
) -> bool:
    """Whether a row of several lines comes from a stray quotation mark, rather than from a cell with a line break."""
    between = re.escape(separator)
    cell = rf' *+(?:"(?:[^"]++|"")*+" *+|[^"{between}\r\n][^{between}\r\n]*+|)'
    if source.endswith(_END) or not re.fullmatch(rf"{cell}(?:{between}{cell})*+\s*", source):
        return True
    # Two stray marks, as in notes about 7" and 12" records, enclose a proper cell, whose lines look like rows.
    inside = (line for column, text in cells if column not in required for line in text.splitlines()[1:])
    return any(line.count(separator) >= width - 1 or re.search(rf"\w\.\w{{3,4}}{between}", line) for line in inside)


def _names(cells: list[str]) -> list[str]:
    names = [fold(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return [name if _SYNONYMS.get(name) in names else _SYNONYMS.get(name, name) for name in names]


def _find_header(text: str, required: Sequence[str], path: object) -> tuple[str, int, list[str]]:
    """The first row with the required names; if none are required, the first with the most names."""
    candidates = []
    for separator in _SEPARATORS:
        for line, cells, _ in islice(_records(text[:100_000], separator), _HEADER_WITHIN):
            names = _names(cells)
            words = sum(bool(re.match(r"[^\W\d]", name)) for name in names)
            if words and set(required) <= set(names):
                candidates.append((line if required else -words, line, separator, cells))
    if not candidates:
        wanted = f" with the columns {','.join(required)}" if required else ""
        raise SheetError(f"{path} has no header row{wanted}.")
    _, line, separator, header = min(candidates, key=lambda candidate: candidate[:2])
    names = _names(header)
    if twice := [name for name in required or names if name and names.count(name) > 1]:
        raise SheetError(f"{path} has two columns called '{twice[0]}'.")
    return separator, line, header


def _guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
