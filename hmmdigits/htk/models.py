"""Reading HTK's model definitions, text or binary, into an HMM set."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from hmmdigits.acoustic.hmms import HmmSet
from hmmdigits.base.errors import InputError, LimitError
from hmmdigits.base.files import StrPath, read_bytes
from hmmdigits.features.htk_kinds import BASES, Kind
from hmmdigits.htk.model_set import Gaussian, Hmm, HmmState, Macro, ModelPart, ModelSet, Numbers
from hmmdigits.htk.model_tokens import Tokens

# Limits far past any real system, so that a damaged file cannot ask for all the memory.
MAX_BYTES = 2**30
MAX_DIMENSION = 1024  # Speech has about 40, or some hundreds with spliced frames.
MAX_COMPONENTS = 4096  # Twice those of a large background model.
MAX_STATES = 1024  # In one model.
MAX_VALUES = 2**25  # States, times the most components in one, times the dimension.

_UNSUPPORTED = {
    **dict.fromkeys(("FULLC", "INVCOVAR", "LLTC", "LLTCOVAR", "~i", "~c"), "full covariances"),
    **dict.fromkeys(("XFORMC", "XFORM", "~x"), "transformed covariances"),
    **dict.fromkeys(("INPUTXFORM", "PARENTXFORM", "~a", "~j"), "feature transforms"),
    **dict.fromkeys(("POISSOND", "GAMMAD", "RELD", "GEND", "DURATION", "~d"), "duration models"),
    "TMIX": "tied-mixture shorthands",
    "DPROB": "discrete models",
    "USE": "<Use> clauses",
    "MSDINFO": "multi-space distributions",
}
_MAX_TERM = 1e30  # Scores are summed in float32.
_ROW_TOLERANCE = 0.02  # Prototypes are typed with rows such as 0.33 0.33 0.33.

_T = TypeVar("_T")
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ModelFiles:
    """What model files define. `hmms` has the physical models, under their own names."""

    hmms: HmmSet
    kind: Kind | None
    state_names: dict[str, int]  # The ~s macros.

    @classmethod
    def of(cls, models: ModelSet) -> "ModelFiles":
        """A model set as arrays."""
        packed = models.packed()
        rows = (item for item in packed.rows.items() if item[0] in models.macros)
        return cls(packed.hmms, models.kind, {models.macros[s].name: row for s, row in rows})


def read_models(paths: Iterable[StrPath], encoding: str | None = None) -> ModelFiles:
    """Read files in order, as `-H` does. A model with no ~h is named after its file."""
    reader = ModelReader(encoding)
    for path in paths:
        reader.read(path)
    return ModelFiles.of(reader.model_set())


class ModelReader:
    """Collects definitions from any number of files, which may use each other's macros."""

    _in: Tokens

    def __init__(self, encoding: str | None = None) -> None:
        self._encoding = encoding
        self._named: dict[str, dict[str, Any]] = {f"~{letter}": {} for letter in "smuvtwh"}
        self._macros: dict[ModelPart, Macro] = {}
        self._states, self._components = 0, 1
        self._dimension: int | None = None
        self._kind: Kind | None = None
        self.hmms: dict[str, Hmm] = self._named["~h"]

    def read(self, path: StrPath, name: str | None = None) -> None:
        """Add a file's definitions. `name` is for a model that has none."""
        self._in = tokens = Tokens(read_bytes(path, MAX_BYTES), path, self._encoding)
        bodies: dict[str, Callable[[], ModelPart | None]] = {
            "~h": self._hmm,
            "~s": self._state,
            "~m": self._gaussian,
            "~t": self._transitions,
            "~u": self._mean,
            "~v": self._variance,
            "~w": self._stream_weights,
        }
        while token := self._supported():
            if token == "BEGINHMM":
                self._define("~h", name or Path(path).name, self._hmm())
            elif token not in ("~o", "~b", "~r", *bodies):
                raise tokens.unexpected("a macro such as ~h")
            elif tokens.take("~o"):
                self._options()
            elif tokens.take("~b") or tokens.take("~r"):  # Classes for adaptation alone.
                tokens.skip_macro()
            else:
                tokens.take(token)
                self._define(token, tokens.name(), bodies[token]())

    def model_set(self) -> ModelSet:
        """Everything read so far, with each model under its own name."""
        if not self.hmms or self._dimension is None:
            path = self._in.path if hasattr(self, "_in") else None
            raise InputError("no model is defined.", "Give the files that hold the ~h lines.", path)
        return ModelSet(self._dimension, self._kind, dict(self.hmms), self._macros)

    def _define(self, token: str, name: str, part: ModelPart | None) -> None:
        if earlier := self._named[token].get(name):
            del self._macros[earlier]
            if token == "~h":
                _log.warning("%s: %r is defined twice; the last counts.", self._in.path, name)
        self._named[token][name] = part
        if part:
            self._macros[part] = Macro(token[1], name, Path(self._in.path))

    def _supported(self) -> str:
        token = self._in.token
        if token in _UNSUPPORTED:
            raise self._refuse(f"{_UNSUPPORTED[token]} ({token})")
        return token

    def _refuse(self, what: str) -> InputError:
        remedy = "Only one stream of diagonal Gaussian mixtures can be read."
        return self._in.fault(f"{what} are not supported.", remedy)

    def _shared(self, macro: str, body: Callable[[], _T]) -> _T:
        """A macro's value, or a definition in place."""
        self._supported()
        if not self._in.take(macro):
            return body()
        name = self._in.name()
        if name not in self._named[macro]:
            remedy = "Give the file that defines it first."
            raise self._in.fault(f'the macro {macro} "{name}" is not defined.', remedy)
        return self._named[macro][name]

    def _count(self, what: str, least: int, limit: int) -> int:
        count = self._in.count()
        if count > limit:
            problem = f"{count:,} {what} is over the limit of {limit:,}."
            raise self._in.fault(problem, kind=LimitError)
        if count < least:
            raise self._in.fault(f"{count} {what} is too few.")
        return count

    def _size(self) -> int:
        size = self._count("dimensions", 1, MAX_DIMENSION)
        self._dimension = self._dimension or size
        if size != self._dimension:
            raise self._in.fault(f"this has {size} dimensions, but others have {self._dimension}.")
        return size

    def _options(self) -> None:
        tokens = self._in
        while True:
            token = self._supported()
            if tokens.take("STREAMINFO"):
                if tokens.count() != 1:
                    raise self._refuse("several streams")
                self._size()
            elif tokens.take("VECSIZE"):
                self._size()
            elif tokens.take("HMMSETID"):
                tokens.name()
            elif token.partition("_")[0] in BASES:
                self._set_kind(token)
            elif not (tokens.take("NULLD") or tokens.take("DIAGC")):
                return

    def _set_kind(self, token: str) -> None:
        try:
            kind = Kind.parse(token).minus("CK")
        except InputError as error:
            raise self._in.fault(error.problem, error.remedy) from error
        if kind.base == "DISCRETE":
            raise self._refuse("discrete models")
        self._in.take(token)
        self._kind = self._kind or kind
        if kind != self._kind:
            raise self._in.fault(f"this is for {kind}, but others are for {self._kind}.")

    def _hmm(self) -> Hmm:
        tokens = self._in
        tokens.expect("BEGINHMM")
        self._options()
        tokens.expect("NUMSTATES")
        size = self._count("states", 3, MAX_STATES)
        self._options()
        states = {}
        while tokens.take("STATE"):
            number = tokens.count()
            states[number] = self._shared("~s", self._state)
        matrix = self._shared("~t", self._transitions)
        if sorted(states) != list(range(2, size)) or len(matrix.array) != size:
            problem = f"this model needs the states 2 to {size - 1}, and <TRANSP> {size}."
            raise tokens.fault(problem, "Correct them, or <NUMSTATES>.")
        self._supported()
        tokens.expect("ENDHMM")
        return Hmm([states[number] for number in range(2, size)], matrix)

    def _state(self) -> HmmState:
        tokens = self._in
        count = self._count("components", 1, MAX_COMPONENTS) if tokens.take("NUMMIXES") else 1
        if tokens.token in ("SWEIGHTS", "~w"):
            self._shared("~w", self._stream_weights)
        if tokens.take("STREAM") and tokens.count() != 1:
            raise self._refuse("several streams")
        if tokens.take("NUMMIXES"):
            count = self._count("components", 1, MAX_COMPONENTS)
        components: dict[int, tuple[float, Gaussian]] = {}
        while tokens.take("MIXTURE"):
            column, weight = tokens.count() - 1, float(tokens.numbers(1)[0])
            if not 0 <= column < count or column in components or not 0 <= weight <= 1.001:
                raise tokens.fault(f"<MIXTURE> {column + 1} {weight:g} does not fit its state.")
            components[column] = weight, self._shared("~m", self._gaussian)
        components = components or {0: (1.0, self._shared("~m", self._gaussian))}
        if not any(weight for weight, _ in components.values()):
            raise tokens.fault("no component of this state has any weight.")
        self._states += 1
        self._components = max(self._components, count)
        if self._states * self._components * (self._dimension or 1) > MAX_VALUES:
            problem = f"the means are over the limit of {MAX_VALUES:,} values."
            raise tokens.fault(problem, "Use fewer states or components.", LimitError)
        listed = [components.get(column, (0.0, None)) for column in range(count)]
        return HmmState([weight for weight, _ in listed], [gaussian for _, gaussian in listed])

    def _stream_weights(self) -> None:
        self._in.expect("SWEIGHTS")
        if self._in.count() != 1 or self._in.numbers(1)[0] != 1:
            raise self._refuse("weighted streams")

    def _gaussian(self) -> Gaussian:
        if self._in.take("RCLASS"):
            self._in.count()
        mean, variance = self._shared("~u", self._mean), self._shared("~v", self._variance)
        if variance.array.min() <= 0:
            raise self._in.fault("a variance is not above zero.", "Train with a variance floor.")
        if ((1 + mean.array**2) / np.minimum(variance.array, 1)).max() > _MAX_TERM:
            raise self._in.fault("a mean is huge, or a variance all but zero.")
        if self._in.take("GCONST"):
            self._in.numbers(1)
        return Gaussian(mean, variance)

    def _mean(self) -> Numbers:
        self._in.expect("MEAN")
        return Numbers(self._in.numbers(self._size()))

    def _variance(self) -> Numbers:
        self._in.expect("VARIANCE")
        return Numbers(self._in.numbers(self._size()))

    def _transitions(self) -> Numbers:
        self._in.expect("TRANSP")
        size = self._count("states", 3, MAX_STATES)
        matrix = self._in.numbers(size * size).reshape(size, size)
        matrix[-1] = 0  # Nothing leaves the exit, whatever a prototype says.
        bad = (abs(matrix.sum(axis=1) - 1) > _ROW_TOLERANCE) | (matrix < 0).any(axis=1)
        if (rows := np.flatnonzero((bad | (matrix[:, 0] > 0))[:-1])).size:
            problem = f"row {rows[0] + 1} of this transition matrix is wrong."
            raise self._in.fault(problem, "Each row but the last starts with 0 and sums to 1.")
        return Numbers(matrix)
