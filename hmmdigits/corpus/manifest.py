"""Manifests: tables with the columns path, speaker, text, and optionally start and end."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

from hmmdigits.base.errors import InputError
from hmmdigits.base.messages import itemised
from hmmdigits.corpus.paths import Locator, missing_files_error
from hmmdigits.corpus.spreadsheets import refuse_altered_numbers
from hmmdigits.corpus.table import TableRow, append_rows, read_table, write_table
from hmmdigits.corpus.utterance import Utterance

MANIFEST = "manifest.tsv"
COLUMNS = ("path", "speaker", "text")
SPAN = ("start", "end")

Times = tuple[float | None, float | None]  # None is the file's own edge.

_LONGEST_TIME = 40  # Characters. No real time is longer, and the patterns stay quick.

_log = logging.getLogger(__name__)
_LIKE_A_PATH = re.compile(r"[./\\]\w")
_TIME = re.compile(r"((?:\d{1,9}:){0,2})(\d+[.,]?\d*|[.,]\d+)([eE]-\d{1,3}|[eE]\+?\d{1,2})?\s*s?")
_THOUSANDS_MARK = re.compile(r"(?<=\d)(,(?=\d{3}\.)|\.(?=\d{3},)|\s(?=\d{3}\b))")
_DECIMAL_COMMA = re.compile(r"^0,|,(?!\d{3}\b)")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def read_manifest(path: Path, encoding: str | None = None, check: bool = True) -> list[Utterance]:
    """Read a manifest. With `check`, files that cannot be found are one error."""
    rows = _complete(read_table(path, COLUMNS, SPAN, encoding), path)
    if check:
        refuse_altered_numbers([(line, cells[2]) for line, cells in rows], path)
    locator = manifest_locator(path)
    spanned = zip(rows, read_spans(rows, path), strict=True)
    utterances = [
        Utterance(locator.locate(name, line), speaker, tuple(text.split()), *span)
        for (line, (name, speaker, text, *_)), span in spanned
    ]
    if locator.missing and check:
        raise missing_files_error(path, locator.missing, (u.path for u in utterances))
    return utterances


def manifest_locator(path: Path) -> Locator:
    """Finds a table's files: beside it, or in `clips`, where Common Voice keeps them."""
    return Locator(path.parent, [path.parent / "clips"])


def read_spans(rows: Sequence[TableRow], path: Path) -> list[Times]:
    """The start and end, in seconds, that the last two cells of each row give."""
    times = (cell for _, cells in rows for cell in cells[-2:])
    decimal_comma = any(_DECIMAL_COMMA.search(cell) for cell in times if "," in cell)
    return [
        _span(start, end, decimal_comma, path, line) if start or end else (None, None)
        for line, (*_, start, end) in rows
    ]


def own_manifest(folder: Path) -> Path | None:
    """The manifest that stands for a folder, if it has one."""
    locator = Locator(folder)
    return locator.find(MANIFEST) or locator.find("manifest.csv")


def write_manifest(path: Path, utterances: Sequence[Utterance]) -> None:
    """Write a manifest whose paths are relative to it."""
    write_table(path, *_table(path, utterances))


def extend_manifest(path: Path, utterances: Sequence[Utterance]) -> None:
    """Add rows. Call it only through `Collection`, which holds the lock."""
    append_rows(path, *_table(path, utterances))


def _table(path: Path, utterances: Sequence[Utterance]) -> tuple[Sequence[str], list[list[str]]]:
    base = path.parent.resolve()
    parents = {utterance.path.parent for utterance in utterances}
    folders = {parent: _relative(parent.resolve(), base) for parent in parents}
    has_spans = any(u.start is not None or u.end is not None for u in utterances)

    def row(u: Utterance) -> list[str]:
        span = ["" if time is None else repr(float(time)) for time in (u.start, u.end)]
        name = (folders[u.path.parent] / u.path.name).as_posix()
        # Cells are trimmed when read, so a name must not start with a space.
        return ["./" * name[0].isspace() + name, u.speaker, u.text, *span * has_spans]

    return COLUMNS + SPAN * has_spans, list(map(row, utterances))


def _relative(folder: Path, base: Path) -> Path:
    return Path(os.path.relpath(folder, base)) if folder.drive == base.drive else folder


def _complete(rows: list[TableRow], path: Path) -> list[TableRow]:
    """Drop remarks, such as a total or a row of units; refuse any other row with a gap."""
    kept, gaps = [], []
    for row in rows:
        line, (name, speaker, text, _, _) = row
        if name and speaker:
            kept.append(row)
        elif speaker or text or _LIKE_A_PATH.search(name):
            gaps.append(f"line {line}: {name} has no speaker" if name else f"line {line}: no path")
        else:
            _log.warning("%s:%d: skipped, since it names no recording.", path, line)
    if gaps:
        raise InputError(
            f"some rows are incomplete:\n{itemised(gaps, len(gaps))}",
            "Give each row a path and a speaker, separated as in the header.",
            path,
        )
    return kept


def _span(start: str, end: str, decimal_comma: bool, path: Path, line: int) -> Times:
    first, last = (_seconds(cell, decimal_comma, path, line) for cell in (start, end))
    if last is not None and last <= (first or 0):
        problem = f"the end, {end}, is not after the start, {start or 0}."
        raise InputError(problem, "Give both in seconds from the start of the file.", path, line)
    return first, last


def _seconds(cell: str, decimal_comma: bool, path: Path, line: int) -> float | None:
    """Read `1.5`, `1,5` or `0:01.5`. `decimal_comma` says that other cells prove `1,500` is 1.5."""
    if not cell:
        return None
    remedy = "Write seconds with a decimal point, such as 12.5."
    match = _TIME.fullmatch(_THOUSANDS_MARK.sub("", cell)) if len(cell) < _LONGEST_TIME else None
    if match is None:
        raise InputError(f"{cell!r} is not a time.", remedy, path, line)
    if not decimal_comma and _MAYBE_THOUSANDS.fullmatch(cell):
        problem = f"{cell!r} could be {cell.replace(',', '.')} or {cell.replace(',', '')} seconds."
        raise InputError(problem, remedy, path, line)
    clock, seconds, exponent = match.groups("")
    minutes = sum(int(part) * 60**power for power, part in enumerate(clock.split(":")[-2::-1]))
    return 60 * minutes + float(seconds.replace(",", ".") + exponent)
