"""HHEd's item lists, such as `{(a,*-a+*).state[2-4].mix}`: their syntax, and what they pick out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Tree, UnexpectedInput

from hmmdigits.htk.error_numbers import htk_error
from hmmdigits.htk.model_set import Hmm, ModelPart, ModelSet, htk_order
from hmmdigits.htk.patterns import wildcard_regex
from hmmdigits.language.escapes import unescape

_GRAMMAR = r"""
start: "{" item ("," item)* ","? "}"
item: names ("." _part)?
names: NAME | "(" NAME ("," NAME)* ","? ")"
_part: transp | "state"i index ("." _inner)?
_inner: other | (stream ".")? mix (index ("." (mean | cov))?)?
transp: "transp"i
stream: "stream"i index
mix: "mix"i
mean: "mean"i
cov: "cov"i
other: "dur"i | "weights"i
index: "[" span ("," span)* "]"
span: NUMBER ("-" NUMBER)?

NAME: /"(\\.|[^"\\\n])+"|'(\\.|[^'\\\n,])+'|(\\.|[^\s".,(){}\\])+/
NUMBER: /[0-9]{1,6}/
%ignore /\s+/
"""
# The type of an item, by the parts of its path after the names.
_TYPES = {
    "": "h",
    "transp": "t",
    "index": "s",
    "index mix": "p",
    "index mix index": "m",
    "index mix index mean": "u",
    "index mix index cov": "v",
}
TYPE_NAMES = {
    "h": "models",
    "t": "transition matrices (.transP)",
    "s": "states (.state[2-4])",
    "p": "mixtures (.state[2-4].mix)",
    "m": "components (.mix[1])",
    "u": "means",
    "v": "variances",
}


class Place(NamedTuple):
    """Where a model holds an item: under a key of a list or dictionary, or of an object."""

    hmm: Hmm
    holder: Any
    key: int | str

    @property
    def part(self) -> Any:
        is_table = isinstance(self.holder, list | dict)
        return self.holder[self.key] if is_table else getattr(self.holder, str(self.key))

    def put(self, part: ModelPart) -> None:
        """Hold another part instead."""
        if isinstance(self.holder, list | dict):
            self.holder[self.key] = part  # type: ignore[index]
        else:
            setattr(self.holder, str(self.key), part)


@dataclass(frozen=True, slots=True)
class _ItemSet:
    patterns: tuple[str, ...]
    indices: tuple[list[range], ...]  # Of the states, and then of the components.


@dataclass(frozen=True, slots=True)
class ItemList:
    """A parsed list. `type` is one of the letters of `TYPE_NAMES`."""

    type: str
    sets: tuple[_ItemSet, ...]

    @property
    def patterns(self) -> list[str]:
        """The patterns of all its models' names."""
        return [pattern for own in self.sets for pattern in own.patterns]

    def places(self, models: ModelSet) -> list[Place]:
        """The places of the items, each once, in HTK's order. A mixture's is that of its state."""
        found: dict[tuple[int, int | str], Place] = {}
        for own in self.sets:
            names = (
                name
                for pattern in own.patterns
                for name in sorted(
                    filter(names_like([pattern]).fullmatch, models.models), key=htk_order
                )
            )
            for name in reversed(dict.fromkeys(names)):
                for place in self._within(models, name, own.indices):
                    found.setdefault((id(place.holder), place.key), place)
        return list(reversed(found.values()))

    def _within(
        self, models: ModelSet, name: str, indices: Sequence[list[range]]
    ) -> Iterator[Place]:
        hmm = models.models[name]
        if not indices:
            yield Place(hmm, hmm, "matrix") if self.type == "t" else Place(hmm, models.models, name)
        for row, state in enumerate(hmm.states if indices else ()):
            if not any(row + 2 in span for span in indices[0]):
                continue
            if self.type in "sp":
                yield Place(hmm, hmm.states, row)
                continue
            for column, gaussian in state.components():
                if any(column + 1 in span for span in indices[1]):
                    inner = {"u": "mean", "v": "variance"}.get(self.type)
                    yield (
                        Place(hmm, gaussian, inner)
                        if inner
                        else Place(hmm, state.gaussians, column)
                    )


def names_like(patterns: Sequence[str]) -> re.Pattern[str]:
    """An expression that wholly matches the names that fit any of the patterns."""
    return re.compile("|".join(map(wildcard_regex, patterns)), re.DOTALL)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def parse_item_list(text: str, encoding: str | None = None) -> ItemList:
    """Parse a list with its braces. Its errors name no file."""
    try:
        items = _parser().parse(text).children
    except UnexpectedInput as error:
        rest = " ".join(text[error.pos_in_stream :].split())[:30]
        remedy = "Write it like {sil.transP}, {(a,b).state[2]} or {*.state[2-4].mix}."
        raise htk_error(7230, f"the item list cannot be read at {rest!r}.", remedy) from error
    types, sets = set(), []
    for item in items:
        assert isinstance(item, Tree)
        names, *path = (child for child in item.children if isinstance(child, Tree))
        if any(step.data == "other" for step in path):
            problem = "durations and stream weights are not supported."
            raise htk_error(2640, problem, "Leave this command out.")
        streams = [span for step in path if step.data == "stream" for span in _spans(step)]
        if streams and not any(1 in span for span in streams):
            raise htk_error(2640, "several streams are not supported.", "Write stream[1].")
        types.add(_TYPES[" ".join(step.data for step in path if step.data != "stream")])
        patterns = tuple(_name(str(name), encoding) for name in names.children)
        sets.append(_ItemSet(patterns, tuple(_spans(s) for s in path if s.data == "index")))
    if len(types) > 1:
        problem = f"this list mixes {' and '.join(TYPE_NAMES[t] for t in sorted(types))}."
        raise htk_error(7231, problem, "Give each type a command of its own.")
    return ItemList(types.pop(), tuple(sets))


def _name(text: str, encoding: str | None) -> str:
    is_quoted = len(text) > 2 and text[0] == text[-1] and text[0] in "\"'"
    return unescape(text[1:-1] if is_quoted else text, encoding)


def _spans(tree: Tree[Token]) -> list[range]:
    ends = ([int(str(number)) for number in span.children] for span in tree.find_data("span"))
    return [range(own[0], own[-1] + 1) for own in ends]
