"""Master label files: many label files in one, each under a file-name pattern."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hmmdigits.base.errors import InputError, located
from hmmdigits.base.files import StrPath, read_text, write_text
from hmmdigits.htk.labels import Labelling, format_labels, names, parse_labels, read_labels
from hmmdigits.htk.patterns import NameIndex, without_extension
from hmmdigits.language.escapes import unescape

HEADER = "#!MLF!#"

_PATTERN_LINE = re.compile(r"""(?:["“”'].*\.(?:lab|rec)["“”']|\*/\S*\.(?:lab|rec))""", re.I)
_LOOKS_LIKE_MLF = re.compile(r"""^[ \t]*(?:#!MLF!#|["“].*\.(?:lab|rec)["”][ \t]*$)""", re.I | re.M)
_REDIRECT = re.compile(r"""("[^"]*+"|\S+?)\s*+([-=])>\s*+["']?(.+?)["']?""")
# Octal bytes in a pattern spell letters outside ASCII; any other backslash is a Windows one.
_OCTAL_LETTER = re.compile(r"\\3[0-7][0-7](?:\\2[0-7][0-7])+")
_TOP_LETTERS = 4096  # Searched for what a file is: room for a title or comments, and quick.


@dataclass(frozen=True, slots=True)
class MlfEntry:
    """One recording's labels: its alternatives, best first."""

    pattern: str
    alternatives: tuple[Labelling, ...]
    line: int | None = field(default=None, compare=False)
    path: StrPath | None = field(default=None, compare=False)

    @property
    def labels(self) -> Labelling:
        return self.alternatives[0]

    @property
    def words(self) -> tuple[str, ...]:
        return names(self.labels)

    @property
    def name(self) -> str:
        """The file that the entry stands for: `*/u1.rec` is `u1.rec`."""
        return self.pattern.removeprefix("*/").lstrip("*")

    def line_of(self, name: str) -> int:
        """The line of the first label with this name, if each is on a line of its own."""
        return (self.line or 0) + 1 + self.words.index(name)


@dataclass(frozen=True, slots=True)
class Redirect:
    """A folder of label files. In a `deep` one, a name's own folders are tried as well."""

    pattern: str
    folder: Path
    deep: bool
    encoding: str | None = None

    def entry(self, name: str, extension: str) -> MlfEntry | None:
        """The labels of a file, if they are here."""
        parts = f"{without_extension(name)}.{extension}".split("/")
        for count in range(1, len(parts) + 1 if self.deep else 2):
            if (path := self.folder.joinpath(*parts[-count:])).is_file():
                return MlfEntry(str(path), read_labels(path, self.encoding), path=path)
        return None


class Mlf:
    """Entries, looked up by file name without its extension."""

    # Two things that HTK misreads in silence.
    unended = False  # The last "." has no line end.
    has_sentence_lines = False  # Some line holds several words.

    def __init__(
        self,
        entries: Iterable[MlfEntry],
        path: StrPath | None = None,
        redirects: Iterable[Redirect] = (),
        extension: str = "lab",
    ) -> None:
        self.entries, self.path, self.redirects = tuple(entries), path, tuple(redirects)
        self._extension = extension  # Of the files in the folders that it redirects to.
        self._folders = NameIndex(redirect.pattern for redirect in self.redirects)

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(entry.pattern for entry in self.entries)

    def __iter__(self) -> Iterator[MlfEntry]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def fitting(self, name: StrPath) -> list[MlfEntry]:
        """The entries whose patterns fit, in file order; or else those of its folders."""
        if numbers := self._index.fitting(name := str(name)):
            return [self.entries[number] for number in numbers]
        folders = (self.redirects[number] for number in self._folders.fitting(name))
        return [entry for folder in folders if (entry := folder.entry(name, self._extension))]

    def candidates(self, name: StrPath) -> list[MlfEntry]:
        """The entries that fit; or else those that are nearest by base name and folders."""
        return self.fitting(name) or [self.entries[n] for n in self._index.nearest(str(name))]

    def find(self, name: StrPath) -> MlfEntry | None:
        """The entry for a file. The first pattern that fits wins, unless that is a mere guess."""
        fitting = self.fitting(name)
        found = fitting or self.candidates(name)
        for other in found[1:]:
            if other.words != found[0].words and (not fitting or other.pattern == found[0].pattern):
                raise InputError(
                    f"{name} could be {found[0].pattern!r} on line {found[0].line} "
                    f"or {other.pattern!r} on line {other.line}.",
                    "Remove one, or put the folders in their patterns.",
                    self.path,
                )
        return found[0] if found else None


def is_mlf(text: str) -> bool:
    """Whether text has an MLF's header, or one of its patterns, near the top."""
    return _LOOKS_LIKE_MLF.search(text[:_TOP_LETTERS]) is not None


def read_mlf(path: StrPath, encoding: str | None = None) -> Mlf:
    """Read an MLF. The header and the dot that ends an entry may be missing."""
    return parse_mlf(read_text(path, encoding), path, encoding)


def parse_mlf(text: str, path: StrPath, encoding: str | None = None) -> Mlf:
    """Parse the text of an MLF."""
    blocks: list[tuple[int, str, list[tuple[int, str]]]] = []
    redirects = []
    is_open, in_title = False, HEADER in text[:_TOP_LETTERS].upper()
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line == ".":
            is_open = False
        elif is_open and line[:1] not in "\"'“”*#":  # Nearly every line is such a label.
            blocks[-1][2].append((number, line))
        elif line.upper() == HEADER:
            is_open = in_title = False
        elif not is_open and ">" in line and (redirect := _REDIRECT.fullmatch(line)):
            redirects.append(_redirect(redirect, path, number, encoding))
        elif _PATTERN_LINE.fullmatch(line):
            blocks.append((number, line, []))
            is_open, in_title = True, False
        elif is_open:
            blocks[-1][2].append((number, line))
        elif line and not in_title and not line.startswith("#"):
            _check_pattern(line, path, number)
            blocks.append((number, line, []))
            is_open = True
    entries = [
        MlfEntry(
            _pattern(line, path, number, encoding), parse_labels(body, path, encoding), number, path
        )
        for number, line, body in blocks
    ]
    mlf = Mlf(entries, path, redirects)
    mlf.unended = bool(entries) and text.endswith("\n.")
    mlf.has_sentence_lines = " " in text.replace("\t", " ") and any(
        len(entry.labels) > sum(bool(line) for _, line in body)
        for entry, (_, _, body) in zip(entries, blocks, strict=True)
    )
    return mlf


def _redirect(match: re.Match[str], path: StrPath, number: int, encoding: str | None) -> Redirect:
    """Its folder is sought where HTK seeks it, and then beside the MLF."""
    name = re.sub(r"\\+", "/", match[3])
    for folder in (Path(name), Path(path).parent / name):
        if os.path.isdir(folder):  # noqa: PTH112 (Path's own test fails on an overlong name)
            pattern = _pattern(match[1], path, number, encoding)
            return Redirect(pattern, folder, match[2] == "=", encoding)
    raise InputError(f"there is no folder {name[:200]!r}.", "Correct its path.", path, number)


def _check_pattern(line: str, path: StrPath, number: int) -> None:
    quoted = line[0] == line[-1] == '"' and line.count('"') == 2
    if not quoted and (len(line.split()) > 1 or not re.search(r"[*/.]", line)):
        problem = f"expected a file pattern, not {line[:60]!r}."
        remedy = 'Start each entry of an MLF with a line such as "*/u1.lab", in quotes.'
        raise InputError(problem, remedy, path, number)


def _pattern(line: str, path: StrPath, number: int, encoding: str | None) -> str:
    pattern = line[1:-1] if line[0] in "\"'“”" and line[-1] in "\"'“”" else line
    if "\\" not in pattern:
        return pattern.replace("'*'", "*")
    with located(path, number):
        pattern = _OCTAL_LETTER.sub(lambda match: unescape(match[0], encoding), pattern)
    return re.sub(r"\\+", "/", pattern.replace('\\"', '"')).replace("'*'", "*")


def format_entry(entry: MlfEntry) -> str:
    """One entry's lines, for writing an MLF piece by piece after its `HEADER` line."""
    pattern = re.sub(r"[\r\n]", "?", entry.pattern.replace("\\", "/")).replace('"', '\\"')
    return f'"{pattern}"\n{format_labels(entry.alternatives)}.\n'


def format_mlf(entries: Iterable[MlfEntry]) -> str:
    """The text of an MLF."""
    return f"{HEADER}\n" + "".join(map(format_entry, entries))


def write_mlf(path: StrPath, entries: Iterable[MlfEntry]) -> None:
    """Write an MLF."""
    write_text(path, format_mlf(entries))
