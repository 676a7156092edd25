"""HHEd's commands that change, tie and untie the parts of models."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from hmmdigits.base.errors import LimitError
from hmmdigits.htk.error_numbers import htk_error
from hmmdigits.htk.item_lists import ItemList, Place
from hmmdigits.htk.model_set import (
    Gaussian,
    Hmm,
    HmmState,
    Macro,
    ModelPart,
    ModelSet,
    Numbers,
    mixtures_of,
    walk,
)
from hmmdigits.htk.models import MAX_COMPONENTS, MAX_VALUES
from hmmdigits.training.mixtures import split
from hmmdigits.training.update import MIN_WEIGHT

_P = TypeVar("_P", bound=ModelPart)

# HTK does not split a Gaussian whose log volume is this many deviations under the set's mean.
_NARROW = 4
_SAME_VOLUME = 1e-6  # After a flat start all are alike, and rounding must not spare any.


def cloned(part: _P, inner: Callable[[Any], Any]) -> _P:
    """A new part that holds what `inner` gives for each of this one's."""
    match part:
        case Hmm():
            return replace(part, states=list(map(inner, part.states)), matrix=inner(part.matrix))
        case HmmState():
            gaussians = [gaussian and inner(gaussian) for gaussian in part.gaussians]
            return replace(part, weights=list(part.weights), gaussians=gaussians)
        case Gaussian():
            return replace(part, mean=inner(part.mean), variance=inner(part.variance))
    return replace(part)


class PartEditor:
    """Edits the parts of a model set."""

    def __init__(self, models: ModelSet) -> None:
        self.models = models
        self.idle: list[str] = []  # What had no items, for one warning at the end.
        self._displaced: set[ModelPart] = set()
        self._names = {macro[:2] for macro in models.macros.values()}

    def places(self, items: ItemList) -> list[Place]:
        """The places of some items. It is noted if there are none."""
        if not (found := items.places(self.models)):
            self.idle.append(",".join(items.patterns))
        return found

    def copy(self, part: _P) -> _P:
        """A copy that still shares what macros name, and nothing else."""
        return cloned(
            part, lambda inner: inner if inner in self.models.macros else self.copy(inner)
        )

    def name(self, part: ModelPart, letter: str, name: str) -> None:
        """Give a part a new macro."""
        if (letter, name) in self._names:
            self.drop_displaced()
            if (letter, name) in self._names:
                raise htk_error(
                    7036, f'there is a macro ~{letter} "{name}" already.', "Choose another name."
                )
        self._names.add((letter, name))
        self.models.macros[part] = Macro(letter, name)

    def put(self, places: Sequence[Place], part: ModelPart) -> None:
        """Make some places hold a part."""
        for place in places:
            self._displaced.update(walk([place.part]))
            place.put(part)

    def drop_displaced(self) -> None:
        """Remove the macros that tying and untying have left with no user."""
        macros = self.models.macros
        kept = [*self.models.models.values(), *(p for p in macros if p not in self._displaced)]
        for part in self._displaced.difference(walk(dict.fromkeys(kept))):
            macros.pop(part, None)
        self._displaced, self._names = set(), {macro[:2] for macro in macros.values()}

    def add_transition(self, source: int, target: int, chance: float, items: ItemList) -> None:
        """AT; and RT, with a chance of 0. The row's other transitions keep their proportions."""
        if not 0 <= chance <= 1:
            raise htk_error(2651, f"{chance:g} is not a probability.", "Give one from 0 to 1.")
        for matrix, hmm in {place.part: place.hmm for place in self.places(items)}.items():
            name, values = self.models.macros[hmm].name, matrix.array.copy()
            if not (1 <= source < len(values) and 1 < target <= len(values)):
                problem = f"{name!r} cannot have a transition from {source} to {target}."
                remedy = f"Its entry is state 1, and its exit is {len(values)}."
                raise htk_error(2632, problem, remedy)
            row = values[source - 1]
            row[target - 1] = 0
            if not row.any() and not chance:
                problem = f"no transition would leave state {source} of {name!r}."
                raise htk_error(2632, problem, "Add another with AT first.")
            row *= (1 - chance) / (row.sum() or 1)
            row[target - 1] = chance if row.any() else 1
            matrix.array = values

    def remove_transition(self, source: int, target: int, items: ItemList) -> None:
        """RT."""
        self.add_transition(source, target, 0, items)

    def tie(self, name: str, items: ItemList) -> None:
        """TI."""
        if places := self.places(items):
            self.tie_places(name, items.type, places)

    def tie_places(self, name: str, letter: str, places: Sequence[Place]) -> None:
        """Make some places share a part that is typical of theirs. Its other users keep it too."""
        parts = [place.part for place in places]
        if letter == "t" and len({len(part.array) for part in parts}) > 1:
            problem = "these transition matrices have different sizes."
            raise htk_error(2630, problem, "Tie those of models with as many states.")
        if letter in "uv":
            pool = np.mean if letter == "u" else np.max
            typical = Numbers(pool([part.array for part in parts], axis=0))
        else:
            typical = max(parts, key=_breadth) if letter == "s" else parts[0]
        self.put(places, typical)
        self.name(typical, letter, name)

    def untie(self, items: ItemList) -> None:
        """UT."""
        for place in self.places(items):
            if place.part in self.models.macros:
                self.put([place], self.copy(place.part))

    def make_macros(self, prefix: str, items: ItemList) -> None:
        """MM."""
        parts = [place.part for place in self.places(items) if place.part not in self.models.macros]
        for number, part in enumerate(parts, 1):
            self.name(part, items.type, f"{prefix}{number}")

    def mix_up(self, count: str, items: ItemList) -> None:
        """MU."""
        if not (states := list(dict.fromkeys(place.part for place in self.places(items)))):
            return
        old = mixtures_of(states, self.models.dimension)
        old.weights[old.weights < MIN_WEIGHT] = 0
        sizes = int(count) + np.array(
            [len(state.weights) * count.startswith("+") for state in states]
        )
        if sizes.max() > MAX_COMPONENTS or sizes.max() * old.means[:, 0].size > MAX_VALUES:
            problem = f"{sizes.max():,} components a state is over the limit for these models."
            raise LimitError(problem, "Ask for fewer.")
        parts = dict.fromkeys(walk(self.models.physical()))
        volumes = [part.log_volume for part in parts if isinstance(part, Gaussian)]
        least = np.mean(volumes) - _NARROW * np.std(volumes) - _SAME_VOLUME
        new = split(old, sizes, np.log(2 * np.pi * old.variances).sum(axis=2) < least)
        for row, state in enumerate(states):
            size = max(len(state.weights), sizes[row])
            gaussians = state.gaussians + [None] * (size - len(state.gaussians))
            for column in np.flatnonzero(new.weights[row]):
                mean, variance = new.means[row, column], new.variances[row, column]
                if not (before := gaussians[column]) or (before.mean.array != mean).any():
                    gaussians[column] = Gaussian(Numbers(mean), Numbers(variance))
            state.weights, state.gaussians = new.weights[row, :size].tolist(), gaussians


def _breadth(state: HmmState) -> tuple[int, float]:
    """Tied states become the one with fewest dead components, and then the widest Gaussians."""
    alive = [gaussian for n, gaussian in state.components() if state.weights[n] >= MIN_WEIGHT]
    return len(alive) - len(state.weights), sum(gaussian.log_volume for gaussian in alive)
