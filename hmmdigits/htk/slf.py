"""Standard lattice format: word networks, and the lattices that decoding leaves."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from hmmdigits.base.errors import InputError, LimitError, located
from hmmdigits.base.files import StrPath, read_text, write_text
from hmmdigits.language.escapes import quote, unescape
from hmmdigits.language.network import WordNetwork, tidy

MAX_BYTES = 64 * 2**20  # About two million arcs, which is more than a graph may have states.
MAX_WEIGHT = 1e12  # Above the 1e10 that HTK writes for the log of 0.

_T = TypeVar("_T")
_NULL = "!NULL"
_FIELD = re.compile(
    r"""\s*+([^\s=]++)=(?:"((?:\\.|[^"\\])*+)"(?!\S)|'((?:\\.|[^'\\])*+)'(?!\S)|((?:\\.|\S)*+))"""
)
_SHORT = {"NODES": "N", "LINKS": "L", "WORD": "W", "START": "S", "END": "E", "time": "t"}
_SHORT |= {"var": "v", "acoustic": "a", "language": "l"}


@dataclass(frozen=True, slots=True)
class Node:
    """A word, or None. In a lattice, `time` is when the word ends, in seconds."""

    word: str | None
    time: float | None = None
    variant: int | None = None  # Which pronunciation, from 1.


@dataclass(frozen=True, slots=True)
class Link:
    """An arc, with the scores of its own word or else of the word at its end."""

    start: int
    end: int
    language: float | None = None
    acoustic: float | None = None
    word: str | None = None


@dataclass(frozen=True, slots=True)
class Lattice:
    """What an SLF file holds. Scores are natural logs."""

    nodes: tuple[Node, ...]
    links: tuple[Link, ...]
    header: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, network: WordNetwork) -> "Lattice":
        """A word network as a lattice."""
        links = tuple(Link(start, end, weight or None) for start, end, weight in network.arcs)
        return cls(tuple(map(Node, network.nodes)), links)

    def network(self) -> WordNetwork:
        """The sentences and their language scores."""
        words = [node.word for node in self.nodes]
        arcs = []
        for link in self.links:
            before = link.start
            if link.word is not None:
                before = len(words)
                words.append(link.word)
                arcs.append((link.start, before, link.language or 0.0))
            arcs.append((before, link.end, (link.word is None and link.language) or 0.0))
        start = self._only("start", (link.end for link in self.links))
        end = self._only("end", (link.start for link in self.links))
        try:
            return tidy(words, arcs, start, end)
        except ValueError as error:
            raise InputError(f"{error}.", "Make the network again with HParse.") from error

    def _only(self, which: str, others: Iterable[int]) -> int:
        found = set(range(len(self.nodes))).difference(others)
        if len(found) != 1:
            problem = f"the network has {len(found)} {which} nodes."
            raise InputError(problem, "It needs just one. Is the file cut off?")
        return found.pop()


def read_network(path: StrPath, encoding: str | None = None) -> WordNetwork:
    """Read an SLF file as a word network."""
    lattice = read_slf(path, encoding)
    with located(path):
        return lattice.network()


def is_slf(text: str) -> bool:
    """Whether text has, near the top, the line that gives an SLF file's size."""
    return re.search(r"(?:^|\s)(?:N|NODES)=\d+\s+(?:L|LINKS)=\d", text[:4096]) is not None


def read_slf(path: StrPath, encoding: str | None = None) -> Lattice:
    """Read an SLF file, with words on its nodes or on its arcs."""
    header: dict[str, str] = {}
    nodes: dict[int, Node] = {}
    links: dict[int, Link] = {}
    for number, line in enumerate(read_text(path, encoding, MAX_BYTES).split("\n"), 1):
        with located(path, number):
            fields = _fields(line.strip(), encoding)
            if "SUBLAT" in fields or {"I", "L"} <= fields.keys():
                raise InputError("sub-lattices are not supported.", "Expand them with HBuild -x.")
            if "J" in fields:
                _add(links, "J", _link(fields, header), fields)
            elif "I" in fields:
                variant = _index(fields, "v") if "v" in fields else None
                _add(nodes, "I", Node(_word(fields), _number(fields, "t"), variant), fields)
            else:
                header |= fields
    sizes = [header.pop("N", None), header.pop("L", None)]
    if None in sizes:
        problem = "this is not an SLF network: it has no N= and L=."
        raise InputError(problem, "Make one from a grammar with `hmmdigits htk HParse`.", path)
    whole = all(max(items, default=-1) == len(items) - 1 for items in (nodes, links))
    if not whole or sizes != [str(len(nodes)), str(len(links))]:
        problem = f"it claims N={sizes[0]} L={sizes[1]}, but has {len(nodes)} and {len(links)}."
        raise InputError(problem, "Is it cut off? Number nodes and arcs from 0.", path)
    for number, link in links.items():
        if max(link.start, link.end) >= len(nodes):
            raise InputError(f"arc J={number} joins a node that is not there.", "Correct it.", path)
    kept = {key: value for key, value in header.items() if key not in ("VERSION", "base")}
    return Lattice(
        tuple(nodes[n] for n in range(len(nodes))), tuple(links[n] for n in range(len(links))), kept
    )


def _fields(line: str, encoding: str | None) -> dict[str, str]:
    fields, at = {}, 0
    while at < len(line) and not line.startswith("#"):
        if not (match := _FIELD.match(line, at)):
            problem = f"expected NAME=VALUE, not {line[at : at + 40].strip()!r}."
            raise InputError(problem, "If this is a grammar, run `hmmdigits htk HParse` on it.")
        value = match[2] or match[3] or match[4] or ""
        fields[_SHORT.get(match[1], match[1])] = unescape(value, encoding)
        at = match.end()
    return fields


def _add(items: dict[int, _T], key: str, item: _T, fields: dict[str, str]) -> None:
    if items.setdefault(_index(fields, key), item) is not item:
        raise InputError(f"{key}={fields[key]} is defined twice.", "Remove one.")


def _word(fields: dict[str, str]) -> str | None:
    return None if fields.get("W", "") in ("", _NULL) else fields["W"]


def _index(fields: dict[str, str], key: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", fields.get(key, "")):
        raise InputError(f"this line needs {key}= and a whole number.", "Is the file cut off?")
    return int(fields[key])


def _number(fields: dict[str, str], key: str) -> float | None:
    try:
        value = float(fields[key]) if key in fields else None
    except ValueError as error:
        raise InputError(f"{key}={fields[key][:40]} is not a number.", "Correct it.") from error
    if value is not None and not abs(value) <= MAX_WEIGHT:
        raise LimitError(f"{key}={value} is outside the limit of ±{MAX_WEIGHT:g}.", "Correct it.")
    return value


def _link(fields: dict[str, str], header: dict[str, str]) -> Link:
    scores = [_number(fields, "l"), _number(fields, "a")]
    if (base := _number(header, "base")) is not None:
        if base <= 1:
            raise InputError(f"base={base:g} is not supported.", "Write the scores as logs.")
        scores = [score and score * math.log(base) for score in scores]
    return Link(_index(fields, "S"), _index(fields, "E"), scores[0], scores[1], _word(fields))


def write_slf(path: StrPath, lattice: Lattice) -> None:
    """Write an SLF file."""
    write_text(path, format_slf(lattice))


def format_slf(lattice: Lattice) -> str:
    """The text of an SLF file."""

    def line(**fields: str | float | None) -> str:
        given = ((key, value) for key, value in fields.items() if value is not None)
        texts = (f"{k}={quote(v) if isinstance(v, str) else v}" for k, v in given)
        return " ".join(texts) + "\n"

    lines = [line(**{key: value}) for key, value in ({"VERSION": "1.0"} | lattice.header).items()]
    lines.append(line(N=len(lattice.nodes), L=len(lattice.links)))
    for n, node in enumerate(lattice.nodes):
        lines.append(line(I=n, t=node.time, W=node.word or _NULL, v=node.variant))
    for n, link in enumerate(lattice.links):
        lines.append(
            line(J=n, S=link.start, E=link.end, W=link.word, a=link.acoustic, l=link.language)
        )
    return "".join(lines)
