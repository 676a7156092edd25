"""Delimited tables with a header, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from hmmdigits.base.errors import InputError
from hmmdigits.base.files import (
    MAX_TEXT_BYTES,
    StrPath,
    read_bytes,
    read_text,
    replacing,
    write_text,
)

TableRow = tuple[int, list[str]]  # A line number, and one cell for each column asked for.

_HEADER_LINES = 100  # Far more than any title, and few enough to refuse other files at once.
_HEADER_LETTERS = 100_000  # Under the csv module's limit for one cell.
_DELIMITERS = "\t,;|"
_OTHER_NAMES = {
    "path": ("file", "filename", "filepath", "audio", "audiofile", "audiopath", "wav", "recording"),
    "speaker": ("speakerid", "speakername", "spk", "clientid"),
    "text": ("transcript", "transcription", "sentence", "words", "label"),
    "start": ("starttime", "starts", "startsec", "startseconds", "begin"),
    "end": ("endtime", "ends", "endsec", "endseconds", "stop"),
}
# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@]")


class NoHeaderError(InputError):
    """No row of the file names any of the columns: it may not be a table at all."""


def read_table(
    path: StrPath,
    required: Sequence[str],
    optional: Sequence[str] = (),
    encoding: str | None = None,
) -> list[TableRow]:
    """Read the columns `required`, then `optional` ("" where absent), of each row.

    The separator is whichever makes a header of one of the first lines. Lines above
    that, empty rows, repeats of the header and other columns are skipped.
    """
    lines = read_text(path, encoding).split("\n")
    skipped, delimiter, header = _find_header(lines, required, path)
    columns = [_column(name, header, path, skipped) for name in (*required, *optional)]
    rows = []
    for line, cells in _records(lines, skipped, delimiter, _is_quoted(header), path):
        if len(cells) > len(header) and "".join(cells[len(header) :]).strip():
            raise InputError(
                f"this row has {len(cells)} cells, but the header has {len(header)}.",
                f"Put quotes round a cell that contains {delimiter!r}.",
                path,
                line,
            )
        cells += [""] * (len(header) - len(cells))
        picked = ["" if column is None else cells[column].strip() for column in columns]
        if "'" in "".join(picked):
            picked = [
                cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in picked
            ]
        repeats_header = "." not in picked[0] and list(map(_key, cells)) == header
        if any(picked) and not repeats_header:
            rows.append((line, picked))
    return rows


def read_keyed(path: StrPath, encoding: str | None) -> dict[str, tuple[int, str]]:
    """Read lines that each start with a name, as name -> (line number, the rest of the line)."""
    entries: dict[str, tuple[int, str]] = {}
    for line, text in enumerate(read_text(path, encoding).split("\n"), 1):
        if cells := text.strip().split(maxsplit=1):
            name, rest = cells[0], "".join(cells[1:])
            if (first := entries.setdefault(name, (line, rest)))[1] != rest:
                raise InputError(f"{name} is also on line {first[0]}.", "Remove one.", path, line)
    return entries


def as_text(cell: str) -> str:
    """Mark a cell that a spreadsheet would run as a formula, so that it stays text."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Write TSV, or CSV to a `.csv` path, in which no cell is a formula to a spreadsheet."""
    is_csv = Path(path).suffix.lower() == ".csv"
    # Without the mark, Excel opens CSV in a local code page.
    write_text(path, "\ufeff" * is_csv + _written([header, *rows], "," if is_csv else "\t", "\n"))


def append_rows(path: StrPath, names: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Add rows in one step, laid out as the table's own. What is there keeps its bytes."""
    line, delimiter, header = _find_header(read_text(path).split("\n"), names, path)
    columns = [_column(name, header, path, line) for name in names]
    placed = (dict(zip(columns, row, strict=True)) for row in rows)
    cells = [[row.get(column, "") for column in range(len(header))] for row in placed]
    old = read_bytes(path, MAX_TEXT_BYTES)
    end = next((end for end in ("\r\n", "\n", "\r") if end.encode() in old), "\n")
    gap = "" if old.endswith((b"\n", end.encode())) else end
    with replacing(path) as file:
        file.write(old + (gap + _written(cells, delimiter, end)).encode())


def _written(rows: Iterable[Sequence[str]], delimiter: str, end: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end)
    writer.writerows(map(as_text, row) for row in rows)
    return text.getvalue()


def _key(cell: str) -> str:
    return "".join(filter(str.isalnum, cell.casefold()))


def _matches(name: str, header: list[str]) -> list[int]:
    """The columns called `name`, or failing that, by another word for it."""
    exact = [index for index, key in enumerate(header) if key == name]
    return exact or [index for index, key in enumerate(header) if key in _OTHER_NAMES.get(name, ())]


def _column(name: str, header: list[str], path: StrPath, line: int) -> int | None:
    found = _matches(name, header)
    if len(found) > 1:
        which = " and ".join(f"{index + 1} ({header[index]})" for index in found)
        raise InputError(f"columns {which} could each be {name!r}.", "Rename one.", path, line)
    return found[0] if found else None


def _find_header(
    lines: list[str], required: Sequence[str], path: StrPath
) -> tuple[int, str, list[str]]:
    """Return the header's line number, its delimiter and its cells' keys."""
    fewest, nearest = list(required), None
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for number, line in islice(filled, _HEADER_LINES):
        for delimiter in _DELIMITERS:
            header = list(map(_key, next(_reader([line[:_HEADER_LETTERS]], delimiter))))
            missing = [name for name in required if not _matches(name, header)]
            if not missing:
                return number, delimiter, header
            if len(missing) < len(fewest):
                fewest, nearest = missing, number
    remedy = f"Name the columns {', '.join(required)} in the first row, between tabs or commas."
    if nearest is None:
        raise NoHeaderError("there is no header row.", remedy, path, 1)
    names = " or ".join(map(repr, fewest))
    raise InputError(f"the header has no column {names}.", remedy, path, nearest)


def _is_quoted(header: list[str]) -> bool:
    """Common Voice's tables quote nothing, so a quotation mark there is part of the sentence."""
    return not {"clientid", "upvotes"} <= set(header)


def _reader(lines: Iterable[str], delimiter: str, quoted: bool = True) -> Iterator[list[str]]:
    quoting: Any = csv.QUOTE_MINIMAL if quoted or delimiter != "\t" else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, quoting=quoting)


def _records(
    lines: list[str], skipped: int, delimiter: str, quoted: bool, path: StrPath
) -> Iterator[TableRow]:
    """Yield the rows after the first `skipped` lines, each with the line on which it starts."""
    line = skipped + 1
    remedy = 'Close the quotation mark, or write it twice ("") inside a quoted cell.'
    try:
        for cells in _reader((text + "\n" for text in lines[skipped:]), delimiter, quoted):
            joined = "".join(cells)
            if "\n" in joined and any(delimiter in cell.partition("\n")[2] for cell in cells):
                raise InputError("a quoted cell runs on into the next row.", remedy, path, line)
            yield line, cells
            line += 1 + joined.count("\n")
    except csv.Error as error:
        raise InputError(f"cannot read this row: {error}.", remedy, path, line) from error
