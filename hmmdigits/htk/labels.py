"""Label files (.lab and .rec), whose lines are `[start [end]] name [score] [name [score]] ...`."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from hmmdigits.audio.ticks import TICKS
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath, read_text, write_text
from hmmdigits.language.escapes import quote, split_fields

ALTERNATIVE = "///"

_TIME = re.compile(r"(?:[0-9]{1,18}(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]{1,2})?")
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_NUMERAL = re.compile(r"[0-9]{1,2}")
_LIKE_A_PATTERN = re.compile(r"\.(?=(?:lab|rec)\W?$)", re.I)
_PLAIN_NAME = re.compile(r"""("?)([^\s\\"'/]++)\1""")
_UNCLOSED = re.compile(
    r'''^(?:\s|"(?:\\.|[^"\\])*+"\S*+|'(?:\\.|[^'\\])*+'|[^\s"](?:\\.|\S)*+)*+"'''
)
_LONGEST_IN_SECONDS = 10_000  # As ticks, this would be one millisecond.


@dataclass(frozen=True, slots=True)
class Label:
    """A word or a unit. Times are in ticks; `more` holds the further columns, such as a word."""

    name: str
    start: int | None = None
    end: int | None = None
    score: float | None = None
    more: tuple[tuple[str, float | None], ...] = ()


Labelling = tuple[Label, ...]


def ticks(seconds: float) -> int:
    """Seconds in HTK's units."""
    return round(seconds * TICKS)


def names(labels: Iterable[Label]) -> tuple[str, ...]:
    """The labels without their times and scores."""
    return tuple([label.name for label in labels])


def read_labels(path: StrPath, encoding: str | None = None) -> tuple[Labelling, ...]:
    """Read a label file's alternatives, best first. There is always at least one."""
    return parse_labels(enumerate(read_text(path, encoding).split("\n"), 1), path, encoding)


def write_labels(path: StrPath, alternatives: Sequence[Labelling]) -> None:
    """Write a label file."""
    write_text(path, format_labels(alternatives))


def parse_labels(
    lines: Iterable[tuple[int, str]], path: StrPath, encoding: str | None = None
) -> tuple[Labelling, ...]:
    """Parse numbered lines. Unlike in HTK, numerals are labels and a line may hold a sentence."""
    alternatives: list[list[Label]] = [[]]
    waiting: list[str] = []  # Times whose label is on the next line.
    number = 0
    try:
        for number, line in lines:  # noqa: B007 (the error names it)
            if not waiting and (label := _bare(line)):
                alternatives[-1].append(label)
                continue
            if line.strip() == ALTERNATIVE and not waiting:
                alternatives.append([])
                continue
            escaped = "\\" in line or '"' in line or "'" in line
            if escaped and _UNCLOSED.search(line):
                remedy = 'Close it or remove it; a name that starts with one is written \\".'
                raise InputError(f"a quote is not closed in {line.strip()[:60]!r}.", remedy)
            fields = split_fields(line, encoding) if escaped else line.split()
            if waiting and _count_times(fields):
                break
            fields = waiting + fields
            count = _count_times(fields)
            waiting = fields if count == len(fields) else []
            if len(fields) > count:
                alternatives[-1] += _labels(fields[:count], fields[count:])
        if waiting:
            problem = f"the times {' '.join(waiting)} have no label."
            raise InputError(problem, "If these are words, put each on a line of its own.")
    except InputError as error:
        raise InputError(error.problem, error.remedy, path, number) from error
    return tuple(map(tuple, alternatives))


@lru_cache(maxsize=2**16)  # A large vocabulary, or all the triphones of one.
def _bare(line: str) -> Label | None:
    """The label of a line that has only a plain name, as most have."""
    return Label(match[2]) if (match := _PLAIN_NAME.fullmatch(line)) else None


def _count_times(fields: list[str]) -> int:
    """How many of the first fields are times. `4 0 2` is three words; `0 900000 2` is one."""
    if len(fields) < 2 or not _TIME.fullmatch(fields[0]) or all(map(_NUMERAL.fullmatch, fields)):
        return 0
    # A number of five digits or more is likelier a time than a word.
    if _TIME.fullmatch(fields[1]):
        return 2 if float(fields[0]) <= float(fields[1]) or len(fields[0]) > 4 else 0
    is_word = _NUMBER.fullmatch(fields[1]) or (len(fields[0]) < 5 and fields[0] != "0")
    return 0 if is_word else 1


def _labels(times: list[str], fields: list[str]) -> list[Label]:
    columns: list[tuple[str, float | None]] = []
    for field in fields:
        is_score = _NUMBER.fullmatch(field) and (not field.isdigit() or (times and field == "0"))
        if is_score and columns and columns[-1][1] is None and math.isfinite(float(field)):
            columns[-1] = (columns[-1][0], float(field))
        else:
            columns.append((field, None))
    if not times and all(score is None for _, score in columns):
        return [Label(name) for name in fields]
    in_seconds = "." in "".join(times) and float(times[-1]) < _LONGEST_IN_SECONDS
    start, end, *_ = [*(round(float(t) * (TICKS if in_seconds else 1)) for t in times), None, None]
    return [Label(columns[0][0], start, end, columns[0][1], tuple(columns[1:]))]


def format_labels(alternatives: Sequence[Labelling]) -> str:
    """The lines of a label file."""
    return f"{ALTERNATIVE}\n".join("".join(map(_line, labels)) for labels in alternatives)


def _line(label: Label) -> str:
    fields = [str(time) for time in (label.start, label.end) if time is not None]
    for name, score in ((label.name, label.score), *label.more):
        written = quote(name)
        # Bare, these would be read as a time, a score or the punctuation of an MLF.
        if written[0] != '"' and (name[0] in "0123456789+-." or name in (ALTERNATIVE, "#!MLF!#")):
            written = "'" + written.replace("'", "\\'") + "'"
        written = _LIKE_A_PATTERN.sub(r"\g<0>\\", written)
        fields += [written] if score is None else [written, f"{score:f}"]
    return " ".join(fields) + "\n"
