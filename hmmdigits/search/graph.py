"""The one compiler: word network + lexicon + HMM set -> a flat state graph.

Kinds of index:
  state   a row of the HMM set's mixtures; nodes may share one
  node    emitting nodes come first; then the empty ones in topological order, start to end
  arc     sorted by target node, so that a node's incoming arcs are one slice
  slot    a transition probability's place in the HMM set; -1 for none
  label   an index into `entries`, on the arcs that begin a word; -1 elsewhere
"""

import threading
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import NamedTuple

import numpy as np

from hmmdigits.acoustic.hmms import SILENCE, HmmSet
from hmmdigits.base.errors import InputError, LimitError
from hmmdigits.language.lexicon import Lexicon, Pronunciation
from hmmdigits.language.network import WordNetwork
from hmmdigits.search.trellis import survey

MAX_NODES = 2_000_000  # It bounds the memory and the time that one grammar can ask for.

_IN, _OUT = -1, -2  # A fragment's connections to the graph round it.


class Entry(NamedTuple):
    """One pronunciation of one word; the word is None for a pause."""

    word: str | None
    pronunciation: Pronunciation
    units: tuple[str, ...]

    @property
    def output(self) -> str:
        """What is printed for it; "" if nothing is."""
        output = self.pronunciation.output
        return self.word or "" if output is None else output


@dataclass(frozen=True, eq=False)
class Graph:
    """Every path that a network allows, state by state."""

    states: np.ndarray  # (emitting nodes,)
    positions: np.ndarray  # (emitting nodes,) place in its unit, from 0
    first_arcs: np.ndarray  # (nodes + 1,)
    sources: np.ndarray  # (arcs,)
    targets: np.ndarray
    slots: np.ndarray
    biases: np.ndarray  # Log weights of the grammar, the pronunciation and the word penalty.
    labels: np.ndarray
    exits: np.ndarray  # Whether the arc leaves a unit.
    entries: list[Entry]

    @cached_property
    def emitting(self) -> int:
        """The number of emitting nodes, which is also the start node."""
        return len(self.states)

    @cached_property
    def nodes(self) -> int:
        return len(self.first_arcs) - 1

    @cached_property
    def arcs_to_emitting(self) -> int:
        """How many arcs take a frame. They come first."""
        return int(self.first_arcs[self.emitting])

    @cached_property
    def surveyed(self) -> tuple[np.ndarray, np.ndarray]:
        """What `trellis.survey` finds."""
        return survey(self.first_arcs, self.sources, self.emitting, np.array([self.nodes - 1]))

    @property
    def shortest(self) -> int:
        """The fewest frames that a path takes."""
        return int(self.surveyed[1][self.emitting])

    @cached_property
    def used_states(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct states, and each emitting node's place among them."""
        used, columns = np.unique(self.states, return_inverse=True)
        return used, columns.astype(np.uint32)

    @cached_property
    def _lanes(self) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        arcs, gap = np.arange(len(self.sources)), self.targets.astype(np.int64) - self.sources
        near = (self.targets < self.emitting) & (gap >= 0) & (gap <= 1)
        lanes = np.full((2, self.emitting), len(arcs))
        lanes[gap[near], self.targets[near]] = arcs[near]
        other = np.bincount(lanes.ravel(), minlength=len(arcs) + 1)[:-1] == 0
        firsts = np.searchsorted(self.targets[other], np.arange(self.nodes + 1)).astype(np.uint32)
        return np.append(lanes, arcs[other]), (firsts, self.sources[other], self.targets[other])

    def in_lanes(self, weights: np.ndarray, no_arc: float) -> tuple[np.ndarray, ...]:
        """The arcs as the forward passes take them.

        Most arcs are a self-loop or come from the node before, and can be taken as whole vectors.
        So first come each emitting node's `stay` and `step` weights; then, for the other arcs,
        each node's first, their sources, their targets and their weights.
        """
        (order, others), size = self._lanes, self.emitting
        taken = np.concatenate((weights, [no_arc]))[order]
        return taken[:size], taken[size : 2 * size], *others, taken[2 * size :]

    def log_weights(self, hmms: HmmSet) -> np.ndarray:
        """Each arc's log weight under a set with the topology that this was compiled from."""
        return self.biases + hmms.slot_logs[self.slots]


@dataclass(slots=True)
class _Fragment:
    """The nodes and arcs of one pronunciation, numbered from 0."""

    label: int
    nodes: list[tuple[int, int]] = field(default_factory=list)  # (state, position); -1 if empty
    arcs: list[tuple[int, int, int, bool]] = field(default_factory=list)  # from, to, slot, exit


class Compiler:
    """Compiles networks over one lexicon and HMM set."""

    def __init__(self, hmms: HmmSet, lexicon: Lexicon) -> None:
        self._hmms, self._lexicon = hmms, lexicon
        self._fragments: dict[tuple[str | None, Pronunciation], _Fragment] = {}
        self._entries: list[Entry] = []
        self._lock = threading.Lock()

    def compile(
        self,
        network: WordNetwork,
        penalty: float = 0.0,
        scale: float = 1.0,
        pause: tuple[str, ...] = (SILENCE,),
    ) -> Graph:
        """Expand a network. A word costs `penalty` plus `scale` times its log probability.

        The units of `pause` may come first, last and between any two words.
        """
        build = _Builder()
        ahead: dict[int, list[tuple[int, float]]] = defaultdict(list)
        behind: dict[int, list[tuple[int, float]]] = defaultdict(list)
        for source, target, weight in network.arcs:
            ahead[source].append((target, scale * weight))
            behind[target].append((source, scale * weight))

        # Paths reach an empty node at `arrive` and go on from `leave`; a pause may lie between.
        # Words with the same successors share these, so a loop of any size has one pause.
        def junction(pauses: bool) -> tuple[int, int]:
            arrive = build.empty()
            return arrive, build.empty() if pauses and pause else arrive

        shared: dict[object, tuple[int, int]] = {}
        ends = []
        for node, word in enumerate(network.nodes):
            key = node if word is None else tuple(ahead[node])
            if key not in shared:
                shared[key] = junction(word is not None or node == 0)
            ends.append(shared[key])

        paused = set()
        for node, word in enumerate(network.nodes):
            arrive, leave = ends[node]
            inlets = list({(ends[source][1], weight): 0 for source, weight in behind[node]})
            if word is None:
                build.link(inlets, arrive)
            for pronunciation in () if word is None else self._lexicon[word]:
                fragment = self._fragment(word, pronunciation)
                build.place(fragment, inlets, arrive, penalty + pronunciation.log_probability)
            if arrive != leave and arrive not in paused:
                paused.add(arrive)
                build.link([(arrive, 0.0)], leave)
                quiet = self._fragment(None, Pronunciation(pause, ""))
                build.place(quiet, [(arrive, 0.0)], leave, 0.0)
        return build.finish(ends[0][0], ends[-1][0], self._entries)

    def _fragment(self, word: str | None, pronunciation: Pronunciation) -> _Fragment:
        with self._lock:
            if (word, pronunciation) not in self._fragments:
                self._fragments[word, pronunciation] = self._expand(word, pronunciation)
            return self._fragments[word, pronunciation]

    def _expand(self, word: str | None, pronunciation: Pronunciation) -> _Fragment:
        try:
            units = self._hmms.spell(pronunciation.phones)
        except KeyError as error:
            problem = f"the word {word or SILENCE!r} needs {error}, which has no model."
            raise InputError(problem, "Correct the lexicon, or train with that unit.") from error
        fragment = _Fragment(len(self._entries))
        self._entries.append(Entry(word, pronunciation, tuple(name for name, _ in units)))
        loose = [(_IN, -1, False)]  # Arcs that still lack a target.
        for _, unit in units:
            moves, last, door = self._hmms.moves[unit.transitions], len(unit.states) + 1, _IN
            # Where there is only one way in, the last unit's exits lead straight to it.
            direct = sum(row == 0 for row, _ in moves) == 1 and [0, last] not in moves
            if not direct and loose != [(_IN, -1, False)]:
                door = len(fragment.nodes)
                fragment.nodes.append((-1, 0))
                fragment.arcs += [(source, door, slot, out) for source, slot, out in loose]
            base, leaving = len(fragment.nodes) - 1, []
            fragment.nodes += [(state, n) for n, state in enumerate(unit.states)]
            for row, column in moves:
                slot = self._hmms.first_slots[unit.transitions] + row * (last + 1) + column
                source = base + row if row else door
                if column == last:
                    leaving.append((source, slot, True))
                elif row == 0 and direct:
                    fragment.arcs += [(s, base + column, n, out) for s, n, out in loose]
                else:
                    fragment.arcs.append((source, base + column, slot, False))
            loose = leaving
        fragment.arcs += [(source, _OUT, slot, out) for source, slot, out in loose]
        return fragment


def _sorted(nodes: list[int], links: list[list[int]]) -> list[int]:
    """A topological order: the given one if it will do, so the searches' windows stay narrow."""
    if all(source < target for source, target in links):
        return nodes
    sorter = TopologicalSorter(dict.fromkeys(nodes, ()))
    for source, target in links:
        sorter.add(target, source)
    try:
        return list(sorter.static_order())
    except CycleError as error:
        problem = "the grammar loops through words that can take no time."
        raise InputError(problem, "Take words such as sp out of the loop.") from error


class _Builder:
    """Collects nodes and arcs in any order."""

    def __init__(self) -> None:
        self._nodes: list[tuple[int, int]] = []
        self._arcs: list[float] = []  # Six numbers each: from, to, slot, exit, label, bias.

    def empty(self) -> int:
        self._nodes.append((-1, 0))
        return len(self._nodes) - 1

    def link(self, inlets: list[tuple[int, float]], target: int) -> None:
        for source, weight in inlets:
            self._arcs += (source, target, -1, False, -1, weight)

    def place(
        self, fragment: _Fragment, inlets: list[tuple[int, float]], outlet: int, cost: float
    ) -> None:
        base = len(self._nodes)
        if base > MAX_NODES:
            problem = f"the grammar or transcript needs more than {MAX_NODES:,} states."
            raise LimitError(problem, "Make it smaller.")
        self._nodes += fragment.nodes
        for source, target, slot, out in fragment.arcs:
            target = outlet if target == _OUT else base + target
            if source != _IN:
                self._arcs += (base + source, target, slot, out, -1, 0.0)
                continue
            for inlet, weight in inlets:
                self._arcs += (inlet, target, slot, out, fragment.label, weight + cost)

    def finish(self, start: int, end: int, entries: list[Entry]) -> Graph:
        nodes = np.fromiter(chain.from_iterable(self._nodes), np.int64).reshape(-1, 2)
        table = np.fromiter(self._arcs, np.float64, len(self._arcs)).reshape(-1, 6)
        pairs = table[:, :2].astype(np.intp)
        empty = nodes[:, 0] < 0
        order = _sorted(np.flatnonzero(empty).tolist(), pairs[empty[pairs].all(axis=1)].tolist())
        emitting = np.flatnonzero(~empty)
        inner = (node for node in order if node not in (start, end))
        numbers = np.empty(len(nodes), np.uint32)
        numbers[[*emitting.tolist(), start, *inner, end]] = np.arange(len(nodes))
        by_target = np.argsort(numbers[pairs[:, 1]], kind="stable")
        sources, targets = numbers[pairs[by_target]].T.copy()
        slots, exits, labels, biases = table[by_target, 2:].T
        return Graph(
            states=nodes[emitting, 0].astype(np.uint32),
            positions=nodes[emitting, 1].astype(np.int16),
            first_arcs=np.searchsorted(targets, np.arange(len(nodes) + 1)).astype(np.uint32),
            sources=sources,
            targets=targets,
            slots=slots.astype(np.int32),
            biases=biases.copy(),
            labels=labels.astype(np.int32),
            exits=exits.astype(bool),
            entries=entries,
        )
