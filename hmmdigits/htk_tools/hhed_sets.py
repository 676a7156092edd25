"""HHEd's commands that change which models there are."""

from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import Any

from hmmdigits.acoustic.hmms import triphone_name
from hmmdigits.base.errors import LimitError, suggest
from hmmdigits.htk.error_numbers import htk_error, numbered
from hmmdigits.htk.model_list import format_model_list, read_model_list, split_triphone
from hmmdigits.htk.model_set import (
    FLOOR_MACRO,
    Hmm,
    HmmState,
    Macro,
    ModelPart,
    Numbers,
    htk_order,
    inner_parts,
    walk,
)
from hmmdigits.htk.models import MAX_VALUES
from hmmdigits.htk_tools.arguments import Arguments
from hmmdigits.htk_tools.hhed_parts import PartEditor, cloned


class SetEditor:
    """Clones, duplicates, compacts and shows the models of a set."""

    def __init__(self, parts: PartEditor, arguments: Arguments) -> None:
        self._parts, self._models, self._arguments = parts, parts.models, arguments

    def rebuild(self, model_list: str, make: Callable[[str], Hmm]) -> None:
        """Replace the models by those of a list. `make` gives the model for a physical name."""
        with numbered(7060):
            physical = read_model_list(model_list, self._arguments.encoding)
        self._arguments.respelling.learn(model_list)
        made = {name: make(name) for name in dict.fromkeys(physical.values())}
        for name, hmm in made.items():
            self._models.macros.setdefault(hmm, Macro("h", name))
        self._replace({name: made[target] for name, target in physical.items()})

    def _replace(self, models: dict[str, Hmm]) -> None:
        for hmm in set(self._models.models.values()).difference(models.values()):
            del self._models.macros[hmm]
        self._models.models = models

    def clone(self, model_list: str) -> None:
        """CL."""
        known = self._models.models

        def make(name: str) -> Hmm:
            phone = split_triphone(name)[1]
            if not (source := known.get(name) or known.get(phone)):
                problem = f"{model_list} has {name!r}, but there is no model {phone!r} to clone."
                raise htk_error(
                    2635, problem, suggest(phone, known) or "Give the list that has it."
                )
            return self._parts.copy(source)

        self.rebuild(model_list, make)

    def duplicate(self, letters: str, count: int, *suffixes: str) -> None:
        """DP."""
        models, originals = self._models, dict(self._models.models)
        size = sum(isinstance(part, Numbers) for part in walk(models.physical())) * models.dimension
        if size * count > 2 * MAX_VALUES:
            raise LimitError(f"{count:,} copies of these models are over the limit.", "Make fewer.")
        for suffix in suffixes:

            @cache
            def twin(part: Any, suffix: str = suffix) -> Any:
                macro = models.macros.get(part)
                if macro and (macro.letter not in f"h{letters}" or macro.name == FLOOR_MACRO):
                    return part
                copy = cloned(part, twin)
                if macro:
                    name = (
                        _suffixed(macro.name, suffix)
                        if macro.letter == "h"
                        else macro.name + suffix
                    )
                    self._parts.name(copy, macro.letter, name)
                return copy

            models.models |= {_suffixed(name, suffix): twin(h) for name, h in originals.items()}

    def compact(self, model_list: str) -> None:
        """CO."""
        models = self._models
        firsts: dict[Hashable, Hmm] = {}
        kept = {hmm: firsts.setdefault(_structure(hmm), hmm) for hmm in models.physical()}
        self._replace({name: kept[hmm] for name, hmm in models.models.items()})
        names = sorted(models.models, key=htk_order)
        physical = {name: models.macros[models.models[name]].name for name in names}
        self._arguments.write(model_list, format_model_list(physical))

    def show(self) -> None:
        """SH."""
        print("Summary of Current HMM Set\n")
        for number, hmm in enumerate(self._models.physical(), 1):
            print(f"{number}.Name: {self._models.macros[hmm].name}")
            for place, part in _places(hmm):
                if macro := self._models.macros.get(part):
                    print(f"  {place}: ~{macro.letter}:{macro.name}")


def _suffixed(name: str, suffix: str) -> str:
    left, phone, right = split_triphone(name)
    return triphone_name((left, phone + suffix, right))


def _structure(part: ModelPart) -> Hashable:
    """Equal for parts that come down to the very same vectors and matrices."""
    weights = tuple(part.weights) if isinstance(part, HmmState) else ()
    return part if isinstance(part, Numbers) else (weights, *map(_structure, inner_parts(part)))


def _places(hmm: Hmm) -> Iterator[tuple[str, ModelPart]]:
    yield "TransP", hmm.matrix
    for number, state in enumerate(hmm.states, 2):
        yield f"State {number}", state
        for column, gaussian in state.components():
            yield from ((f"State {number}, mix {column + 1}", part) for part in walk([gaussian]))
