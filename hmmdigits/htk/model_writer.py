"""Writing HTK's model files, text or binary, laid out line for line as HTK lays them out."""

import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from hmmdigits.acoustic.hmms import HmmSet
from hmmdigits.base.files import StrPath, replacing
from hmmdigits.features.htk_kinds import Kind
from hmmdigits.htk.model_set import (
    FLOOR_MACRO,
    Gaussian,
    Hmm,
    HmmState,
    Macro,
    ModelPart,
    ModelSet,
    Numbers,
    state_of,
)
from hmmdigits.htk.model_tokens import BINARY_TAGS
from hmmdigits.language.escapes import quote

_TAGS = {"u": "MEAN", "v": "VARIANCE", "t": "TRANSP"}


def state_name(row: int) -> str:
    """The name of the macro that `write_models` gives a state."""
    return f"ST_{row + 1}"


def quoted(name: str) -> str:
    """A name in double quotes, as model and tree files have them."""
    return '"' + quote(f" {name}")[2:]


def write_models(path: StrPath, hmms: HmmSet, kind: Kind, *, binary: bool = False) -> None:
    """Write every state and matrix as a macro, and then each unit."""
    models = ModelSet(hmms.mixtures.means.shape[2], kind)
    matrices = list(map(Numbers, hmms.transitions))
    states = [state_of(hmms.mixtures, row) for row in range(len(hmms.mixtures))]
    if hmms.variance_floor.any():
        models.macros[Numbers(hmms.variance_floor)] = Macro("v", FLOOR_MACRO)
    models.macros |= {matrix: Macro("t", f"T_{n}") for n, matrix in enumerate(matrices, 1)}
    models.macros |= {state: Macro("s", state_name(row)) for row, state in enumerate(states)}
    for name, unit in hmms.units.items():
        hmm = Hmm([states[row] for row in unit.states], matrices[unit.transitions])
        models.macros[hmm] = Macro("h", name)
    # Nine digits give back every float32 exactly.
    ModelWriter(models, binary, number=" %.8e").write(path, models.macros)


@dataclass(frozen=True, slots=True)
class ModelWriter:
    """Writes some of a set's macros. `respell` has the last word on how a name is written."""

    models: ModelSet
    binary: bool = False
    order: str = ">"  # Of the bytes of binary numbers.
    number: str = " %e"
    respell: Callable[[str], str] = str

    def write(self, path: StrPath, parts: Iterable[ModelPart]) -> None:
        """Write the set's options, and then define each part, which must have a macro."""
        size, kind = self.models.dimension, self.models.kind
        with replacing(path) as file:
            file.write(b"~o\n" + self._tag("STREAMINFO", 1, size))
            file.write(self._tag("VECSIZE", size, end="") + self._tag("NULLD", end=""))
            file.write(f"{f'<{kind}>' if kind else ''}<DIAGC>".encode() + b"\n" * (not self.binary))
            for part in parts:
                macro = self.models.macros[part]
                file.write(self._name(macro) + b"".join(self._body(part, macro.letter)))

    def _name(self, macro: Macro) -> bytes:
        text = f"~{macro.letter} {self.respell(quoted(macro.name))}"
        return text.encode() + b"\n" * (not self.binary)

    def _tag(self, name: str, *counts: int, end: str = "\n") -> bytes:
        if self.binary:
            return struct.pack(f"{self.order}cB{len(counts)}h", b":", BINARY_TAGS[name], *counts)
        return (" ".join([f"<{name}>", *map(str, counts)]) + end).encode()

    def _numbers(self, values: np.ndarray | float) -> bytes:
        rows = np.array(values, f"{self.order}f4", ndmin=2)
        if self.binary:
            return rows.tobytes()
        line = self.number * rows.shape[1] + "\n"
        return (line * len(rows) % tuple(rows.ravel().tolist())).encode()

    def _use(self, part: ModelPart, letter: str) -> Iterable[bytes]:
        macro = self.models.macros.get(part)
        return [self._name(macro)] if macro else self._body(part, letter)

    def _body(self, part: ModelPart, letter: str) -> Iterator[bytes]:
        match part:
            case Numbers():
                yield self._tag(_TAGS[letter], len(part.array)) + self._numbers(part.array)
            case Gaussian():
                yield from self._use(part.mean, "u")
                yield from self._use(part.variance, "v")
                yield self._tag("GCONST", end="") + self._numbers(part.log_volume)
            case HmmState():
                mixed = len(part.weights) > 1
                yield self._tag("NUMMIXES", len(part.weights)) * mixed
                for column, gaussian in part.components():
                    if weight := part.weights[column]:
                        head = self._tag("MIXTURE", column + 1, end="") + self._numbers(weight)
                        yield head * mixed
                        yield from self._use(gaussian, "m")
            case Hmm():
                yield self._tag("BEGINHMM") + self._tag("NUMSTATES", len(part.states) + 2)
                for number, state in enumerate(part.states, 2):
                    yield self._tag("STATE", number)
                    yield from self._use(state, "s")
                yield from self._use(part.matrix, "t")
                yield self._tag("ENDHMM")
