"""What every notation of a grammar is read into, and how that becomes a word network."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from hmmdigits.base.errors import InputError, LimitError
from hmmdigits.base.files import StrPath
from hmmdigits.language.network import Arc, WordNetwork, tidy

MAX_SIZE = 200_000  # Words and groups, written out. This many take about two seconds.

_LAST = -1  # Names the junction at the end of a choice.

WordSplitter = Callable[[str], Sequence[str]]  # The words that a written word stands for.


class RuleReference(NamedTuple):
    """A use of a named rule, and where it stands."""

    name: str
    line: int | None
    column: int | None


@dataclass(frozen=True, slots=True, eq=False)
class Expression:
    """A choice of sequences, said once or, if it `repeats`, once or more."""

    sequences: tuple[tuple["Item", ...], ...]
    repeats: bool = False

    def optional(self) -> "Expression":
        """This, or nothing."""
        return Expression(((self,), ()))

    def repeated(self) -> "Expression":
        """This, once or more."""
        return Expression(self.sequences, repeats=True)


Item = str | float | Expression | RuleReference  # A string is a word; a number, a log weight.


def joined(tokens: Iterable[Sequence[Sequence[Item]]]) -> list[tuple[Item, ...]]:
    """The sequences made by tokens in a row, each given as the runs between the bars in it."""
    sequences: list[list[Item]] = [[]]
    for first, *others in tokens:
        sequences[-1] += first
        sequences += map(list, others)
    return list(map(tuple, sequences))


@dataclass(frozen=True, slots=True)
class WrittenGrammar:
    """A grammar as it was read. `source` names it in errors."""

    main: Expression
    source: StrPath
    rules: Mapping[str, Expression] = field(default_factory=dict)

    def network(self, split: WordSplitter | None = None, max_size: int = MAX_SIZE) -> WordNetwork:
        """Its sentences. Those in one choice share the nodes of their beginnings and endings."""
        layout = _NetworkBuilder(self, cache(split) if split else lambda word: (word,), max_size)
        try:
            return tidy(*layout.run(), 0, 1)
        except ValueError:
            problem = "the grammar allows no sentence."
            raise InputError(problem, "Give each rule a way to end.", self.source) from None


class _NetworkBuilder:
    """Lays each item between empty nodes, adding no arc into the first or out of the second."""

    def __init__(self, grammar: WrittenGrammar, split: WordSplitter, max_size: int) -> None:
        self._grammar, self._split, self._max_size = grammar, split, max_size
        self._size = 0
        self._nodes: list[str | None] = [None, None]
        self._arcs: list[Arc] = []
        self._open: dict[str, tuple[int, int]] = {}  # The rules being laid out, and their ends.
        # Items with the nodes before them and the node after; None closes the latest open rule.
        self._pending: list[tuple[Item | None, list[int], int]] = [(grammar.main, [0], 1)]

    def run(self) -> tuple[list[str | None], list[Arc]]:
        while self._pending:
            item, before, after = self._pending.pop()
            if isinstance(item, str):
                self._arcs.append((self._add(before, item), after, 0.0))
            elif isinstance(item, Expression):
                self._lay_choice(item, self._add(before), after)
            elif isinstance(item, RuleReference):
                self._lay_rule(item, self._add(before), after)
            elif item is None:
                self._open.popitem()
            else:
                self._arcs += [(node, after, item) for node in before]
        return self._nodes, self._arcs

    def _add(self, before: Iterable[int] = (), word: str | None = None) -> int:
        node = len(self._nodes)
        self._nodes.append(word)
        self._arcs += [(other, node, 0.0) for other in before]
        return node

    def _lay_rule(self, rule: RuleReference, first: int, last: int) -> None:
        if rule.name not in self._open:
            self._open[rule.name] = first, last
            self._pending += [(None, [], last), (self._grammar.rules[rule.name], [first], last)]
        elif self._open[rule.name][1] == last:
            self._arcs.append((first, self._open[rule.name][0], 0.0))
        else:
            raise InputError(
                f"<{rule.name}> uses itself before its end.",
                "A rule may use itself only as its last part. Repeat with + or *.",
                self._grammar.source,
                rule.line,
                rule.column,
            )

    def _lay_choice(self, choice: Expression, first: int, last: int) -> None:
        if choice.repeats:
            last, after = self._add(), last
            self._arcs += [(last, first, 0.0), (last, after, 0.0)]
        branches, complete = _trie(map(self._items, choice.sequences))
        # Prefixes with the same future share a junction, which is named after the last of them.
        names, by_future = [0] * len(branches), {(True, frozenset[tuple[Item, int]]()): _LAST}
        for prefix in range(len(branches) - 1, 0, -1):
            onward = frozenset([(item, names[n]) for item, n in branches[prefix].items()])
            names[prefix] = by_future.setdefault((prefix in complete, onward), prefix)
        junctions = {0: first, _LAST: last}
        inlets: dict[tuple[Item, int], list[int]] = defaultdict(list)
        for name, branch in dict(zip(names, branches, strict=True)).items():
            junction = junctions[name] if name in junctions else self._add()
            junctions[name] = junction
            for item, prefix in branch.items():
                inlets[item, names[prefix]].append(junction)
        self._arcs += [
            (junctions[name], last, 0.0) for name in {names[n] for n in complete} - {_LAST}
        ]

        ways_in = Counter([name for _, name in inlets])
        for (item, name), before in reversed(inlets.items()):
            if isinstance(item, str) and name != _LAST and ways_in[name] == 1:
                self._nodes[junctions[name]] = item  # The word can be its own junction.
                self._arcs += [(node, junctions[name], 0.0) for node in before]
            else:
                self._pending.append((item, before, junctions[name]))

    def _items(self, sequence: tuple[Item, ...]) -> list[Item]:
        split = self._split
        items = [part for i in sequence for part in (split(i) if isinstance(i, str) else (i,))]
        self._size += len(items) or 1
        if self._size > self._max_size:
            raise LimitError(
                f"the grammar expands past the limit of {self._max_size:,} words and groups.",
                "Shorten it, or use a loop in place of long repeats.",
                self._grammar.source,
            )
        return items


def _trie(sequences: Iterable[list[Item]]) -> tuple[list[dict[Item, int]], set[int]]:
    """For each prefix, the longer ones that an item makes of it; and the whole sequences."""
    branches: list[dict[Item, int]] = [{}]
    complete = set()
    for sequence in sequences:
        prefix = 0
        for item in sequence:
            prefix = branches[prefix].setdefault(item, len(branches))
            if prefix == len(branches):
                branches.append({})
        complete.add(prefix)
    return branches, complete
