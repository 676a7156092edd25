"""What people add to a dictionary: comments, a spreadsheet's separators, its header and notes."""

import re
from collections.abc import Sequence

from hmmdigits.language.spelling import SILENCE_PHONES

_MARK = re.compile(r"\s(?:#|//|;;|\()")  # What may start a comment.
# The word, any output symbol and probability, and the first phone, which may well be "#".
_HEAD = r"\s*\S+\s+(?:\[[^\]]*\]\S*\s+)?(?:[\d.,]+\s+)?\S+"
_HEADER = re.compile(
    r"\W*(word|spelling)s?\W+(phone|phoneme|pronunciation)s?\b(?P<notes>\W+(?!phone)\w)?", re.I
)


def without_notes(lines: Sequence[str]) -> list[str]:
    """The same number of lines, each with only the fields of an entry and spaces between them.

    What might be a note is kept if it is made of phones that other entries have.
    """
    lines = ["" if line.startswith(";;;") else line for line in lines]  # CMU's comments.
    separator = _separator(lines)
    rows = [re.findall(rf'(?:"[^"]*"(?={separator}|$)|[^{separator}])+', line) for line in lines]
    rows = [[cell for cell in row if cell.strip()] for row in rows]
    has_column = _has_phones_column(rows)
    if (top := next((n for n, row in enumerate(rows) if row), None)) is not None:
        header = _HEADER.match(lines[top])
        rows[top] = [] if header else rows[top]
        has_column |= bool(header and header["notes"])

    parted = [_parted(row, has_column) for row in rows]
    if not any(note for _, note in parted):
        return [entry for entry, _ in parted]
    entries = (entry for entry, _ in parted if not entry.startswith("#"))
    phones = SILENCE_PHONES.union(*(_fields(entry)[1:] for entry in entries))
    return [
        f"{entry} {note}" if phones.issuperset(set(_fields(note)) - {"#"}) else entry
        for entry, note in parted
    ]


def _separator(lines: Sequence[str]) -> str:
    """The comma or semicolon that follows the word on most lines, or else a tab."""
    filled = [line for line in lines if line.strip(",; \t")]
    for separator in ",;":
        cell = re.compile(rf"\s*[^\s,;\\]+{separator}")
        if 2 * sum(bool(cell.match(line)) for line in filled) > len(filled):
            return separator
    return "\t"


def _fields(text: str) -> list[str]:
    return text.replace('"', " ").split()


def _phones_cell(row: Sequence[str]) -> int:
    """The first cell after the word that is not an output symbol or a probability."""
    plain = (
        n for n in range(1, len(row)) if not re.fullmatch(r"\[.*\]|[\d.,]+", row[n].strip('" '))
    )
    return next(plain, len(row))


def _has_phones_column(rows: Sequence[Sequence[str]]) -> bool:
    """Whether a word's phones share one cell, so that later cells are notes."""
    return any(
        len(_fields(cell)) > 1
        for row in rows
        if row and not row[0].startswith("#")
        for cell in row[_phones_cell(row) :][:1]
        if not _MARK.search(cell)
    )


def _parted(row: Sequence[str], has_column: bool) -> tuple[str, str]:
    """A row's entry, and what may be a note."""
    first = _phones_cell(row)
    # With a cell for each phone, one that has several words is a note.
    wordy = (n for n in range(first + 1, len(row)) if has_column or len(_fields(row[n])) > 1)
    end = next(wordy, len(row))
    entry, note = " ".join(row[:end]), " ".join(row[end:])
    head = re.match(_HEAD, entry) if _MARK.search(entry) else None
    if mark := head and _MARK.search(entry, head.end()):
        return entry[: mark.start()], f"{entry[mark.start() :]} {note}"
    return entry, note
