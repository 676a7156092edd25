"""An HMM set as HTK's files describe it: parts that may be shared, and that macros may name.

Two places share a part if they hold the same object. `ModelSet.packed` lays the parts out as the
arrays that training and decoding work on.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from hmmdigits.acoustic.gaussians import Mixtures
from hmmdigits.acoustic.hmms import HmmSet, Unit
from hmmdigits.features.htk_kinds import Kind

FLOOR_MACRO = "varFloor1"

# HTK lists names in the order of this hash of their bytes, as its outputs show.
_HASH_FACTOR, _HASH_SIZE = 31, 250_007

_T = TypeVar("_T")


@dataclass(slots=True, eq=False)
class Numbers:
    """A mean, a variance or a transition matrix. The array is replaced, and never changed."""

    array: np.ndarray


@dataclass(slots=True, eq=False)
class Gaussian:
    """One component of a mixture."""

    mean: Numbers
    variance: Numbers

    @property
    def log_volume(self) -> float:
        """HTK's GCONST."""
        return float(np.log(2 * np.pi * self.variance.array).sum())


@dataclass(slots=True, eq=False)
class HmmState:
    """A mixture. A component that a file leaves out is None, and has no weight."""

    weights: list[float]
    gaussians: list[Gaussian | None]

    def components(self) -> list[tuple[int, Gaussian]]:
        """The components that are there, each after its place."""
        return [(column, gaussian) for column, gaussian in enumerate(self.gaussians) if gaussian]


@dataclass(slots=True, eq=False)
class Hmm:
    """A physical model."""

    states: list[HmmState]
    matrix: Numbers


ModelPart = Numbers | Gaussian | HmmState | Hmm


class Macro(NamedTuple):
    """The name of a part, and the file that defined it."""

    letter: str  # h, s, m, u, v or t, as after the ~.
    name: str
    home: Path | None = None


def inner_parts(part: ModelPart) -> Sequence[ModelPart]:
    """The parts that a part holds directly."""
    match part:
        case Hmm():
            return [*part.states, part.matrix]
        case HmmState():
            return [gaussian for gaussian in part.gaussians if gaussian]
        case Gaussian():
            return [part.mean, part.variance]
    return []


def walk(parts: Iterable[ModelPart]) -> Iterator[ModelPart]:
    """Some parts and all that they hold, once for each place."""
    for part in parts:
        yield part
        yield from walk(inner_parts(part))


def htk_order(name: str) -> int:
    """A key that sorts names as HTK writes them, on which scripts that cut up its files rely."""
    value = 0
    for byte in memoryview(name.encode()).cast("b"):
        value = (byte + _HASH_FACTOR * value) % 2**32
    return value % _HASH_SIZE


def mixtures_of(states: Sequence[HmmState], dimension: int) -> Mixtures:
    """Some states as arrays, a row each."""
    shape = (len(states), max(len(state.weights) for state in states), dimension)
    weights, means, variances = np.zeros(shape[:2]), np.zeros(shape), np.ones(shape)
    for row, state in enumerate(states):
        weights[row, : len(state.weights)] = state.weights
        for column, gaussian in state.components():
            means[row, column] = gaussian.mean.array
            variances[row, column] = gaussian.variance.array
    return Mixtures(weights, means, variances)


def state_of(mixtures: Mixtures, row: int) -> HmmState:
    """One row of the arrays as a state that shares nothing."""
    weights = np.trim_zeros(mixtures.weights[row], "b").tolist()
    rows = zip(weights, mixtures.means[row], mixtures.variances[row], strict=False)
    return HmmState(weights, [Gaussian(Numbers(m), Numbers(v)) if w else None for w, m, v in rows])


def _numbered(things: Iterable[_T]) -> dict[_T, int]:
    return {thing: number for number, thing in enumerate(dict.fromkeys(things))}


@dataclass(frozen=True, slots=True, eq=False)
class PackedSet:
    """A model set as arrays, with the row of each state and the number of each matrix."""

    hmms: HmmSet
    rows: dict[HmmState, int]
    matrices: dict[Numbers, int]

    def ties(self) -> np.ndarray | None:
        """(2, states, components) numbers, equal where means are shared, and where variances are.

        None if there is no such sharing.
        """
        shape = (2, *self.hmms.mixtures.weights.shape)
        ties = np.arange(np.prod(shape)).reshape(shape)
        firsts: dict[Numbers, int] = {}
        for state, row in self.rows.items():
            for column, gaussian in state.components():
                for side, part in enumerate((gaussian.mean, gaussian.variance)):
                    ties[side, row, column] = firsts.setdefault(part, ties[side, row, column])
        return None if (ties.ravel() == np.arange(ties.size)).all() else ties

    def store(self, hmms: HmmSet) -> None:
        """Give the parts the values of a re-estimated set."""
        mixtures = hmms.mixtures
        for state, row in self.rows.items():
            state.weights = mixtures.weights[row, : len(state.weights)].tolist()
            for column, gaussian in state.components():
                gaussian.mean.array = mixtures.means[row, column]
                gaussian.variance.array = mixtures.variances[row, column]
        for matrix, number in self.matrices.items():
            matrix.array = hmms.transitions[number]


@dataclass(slots=True, eq=False)
class ModelSet:
    """Models by their logical names. Each physical model has a macro with the letter h."""

    dimension: int
    kind: Kind | None
    models: dict[str, Hmm] = field(default_factory=dict)
    macros: dict[ModelPart, Macro] = field(default_factory=dict)

    def named(self, letter: str) -> dict[str, ModelPart]:
        """The parts that macros of one type name."""
        return {macro.name: part for part, macro in self.macros.items() if macro.letter == letter}

    def physical(self) -> list[Hmm]:
        """Each model once, in HTK's order."""
        hmms = dict.fromkeys(self.models.values())
        return sorted(hmms, key=lambda hmm: htk_order(self.macros[hmm].name))

    @property
    def variance_floor(self) -> np.ndarray | None:
        floor = self.named("v").get(FLOOR_MACRO)
        return floor.array if isinstance(floor, Numbers) else None

    def packed(self) -> PackedSet:
        """The arrays. States that macros name come first, whether or not a model uses them."""
        hmms = dict.fromkeys(self.models.values())
        named = [part for part in self.macros if isinstance(part, HmmState)]
        rows = _numbered([*named, *(state for hmm in hmms for state in hmm.states)])
        matrices = _numbered(hmm.matrix for hmm in hmms)
        units = {
            h: Unit(tuple(rows[state] for state in h.states), matrices[h.matrix]) for h in hmms
        }
        floor = self.variance_floor
        whole = HmmSet(
            mixtures_of(list(rows), self.dimension),
            tuple(matrix.array for matrix in matrices),
            {name: units[hmm] for name, hmm in self.models.items()},
            np.zeros(self.dimension) if floor is None else floor,
        )
        return PackedSet(whole, rows, matrices)
