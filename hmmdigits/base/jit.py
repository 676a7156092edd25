"""Loops that run as plain Python for small jobs, and through numba once that repays its import."""

import logging
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

# About 0.2 s of interpreted steps, which is half of what numba takes to load.
INTERPRETED_STEPS = 100_000
_KEPT_STEPS = 12_000  # The same, for machine code that needs only LLVM to load.
# Not plain `fastmath=True`, which would break minus infinity.
OPTIONS = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy"}
# What only kernels call needs no wrapper for C, which is slow to compile.
_INNER_OPTIONS = {**OPTIONS, "no_cfunc_wrapper": True}
DIGEST_BYTES = 16  # Enough that two kernels, or a file and its damaged copy, never agree.

_log = logging.getLogger(__name__)
_lock = threading.RLock()
_extensions: list[Callable[[Any], object]] = []  # Those that numba has not yet been given.
_steps_left = INTERPRETED_STEPS


def prefer_compiled() -> None:
    """Compile from now on: the caller knows that much work is coming."""
    global _steps_left
    _steps_left = -1


def prefer_kept() -> None:
    """Load kept machine code from now on: the caller knows of enough work to repay that."""
    global _steps_left
    _steps_left = min(_steps_left, INTERPRETED_STEPS - _KEPT_STEPS - 1)


class _Hider(threading.local):
    """An import finder that hides scipy and cffi from a thread while that thread loads numba."""

    hiding = False

    def find_spec(self, name: str, *_: object) -> None:
        if self.hiding and name.partition(".")[0] in ("scipy", "cffi"):
            raise ModuleNotFoundError(name, name=name)

    @contextmanager
    def hidden(self) -> Iterator[None]:
        self.hiding = True
        try:
            yield
        finally:
            self.hiding = False


_hider = _Hider()


def load_lean() -> None:
    """Have numba load without its optional libraries, which take a third of its time to load.

    No kernel needs them. Other users of numba may, so this is only for a process of our own.
    """
    if _hider not in sys.meta_path:
        sys.meta_path.insert(0, _hider)


def each(count: int) -> Iterable[Any]:
    """Indices for an element-wise loop: `range(count)` compiled, one whole slice interpreted."""
    return [slice(count)]


def extension(teach: Callable[[Any], object]) -> None:
    """Have a function called with numba, before the next kernel is compiled."""
    _extensions.append(teach)


def inlined(function: F) -> F:
    """Mark a plain function that kernels may call."""
    extension(lambda numba: numba.extending.register_jitable(**_INNER_OPTIONS)(function))
    return function


def uncompiled(stand_in: F) -> Callable[[F], F]:
    """As `inlined`, but a kernel that is not compiled calls `stand_in`, which must do the same."""

    def decorate(function: F) -> F:
        def teach(numba: Any) -> None:
            overload = numba.extending.overload(stand_in, _INNER_OPTIONS, strict=False)
            overload(lambda *_: function)

        extension(teach)
        return stand_in

    return decorate


def source_digest(function: Callable[..., Any]) -> str:
    """What changes with the file of a kernel, or of any function that it calls."""
    from pathlib import Path

    reached = [function]
    for own in reached:
        named = (own.__globals__.get(name) for name in own.__code__.co_names)
        reached += [f for f in named if isinstance(f, FunctionType) and f not in reached]
    files = sorted({__file__, *(own.__code__.co_filename for own in reached)})
    return digest(b"".join(Path(file).read_bytes() for file in files)).hex()


def digest(data: bytes) -> bytes:
    """A checksum of `DIGEST_BYTES`."""
    import hashlib  # It loads OpenSSL, which `--help` and a first answer can do without.

    return hashlib.blake2b(data, digest_size=DIGEST_BYTES).digest()


@cache
def _announce() -> None:
    _log.info("Compiling the fast loops; this happens once and takes a few seconds.")


@cache
def _warn_uncached() -> None:
    _log.warning("Compiled loops cannot be kept between runs. Set $NUMBA_CACHE_DIR to a folder.")


@cache
def _numba() -> Any:
    import numba
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, _: object) -> None:
            _announce()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Announcer())
    numba.extending.overload(each, inline="always")(lambda count: lambda count: range(count))
    return numba


def loaded_numba() -> Any:
    """numba, which now has every `extension`."""
    with _lock:
        numba = _numba()
        while _extensions:
            _extensions.pop()(numba)
    return numba


class Kernel(Generic[P, R]):
    """A loop over arrays. Call it to run it compiled, or through `sized` to let the job decide."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.interpreted = function
        self._compiled: Callable[P, R] | None = None
        self._own_steps = 0

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        import pickle

        # No kernel raises these errors. They come from numba's cache, before the kernel has run.
        try:
            try:
                if self._compiled:
                    return self._compiled(*args, **kwargs)
                with _hider.hidden():
                    return self._compile()(*args, **kwargs)
            except (EOFError, pickle.UnpicklingError):  # A crash or a full disk broke a file.
                return self._compile(afresh=True)(*args, **kwargs)
        except OSError:
            self._compiled = self._uncached()
            return self._compiled(*args, **kwargs)

    def sized(self, steps: int) -> Callable[P, R]:
        """Pick the cheaper way to run a job of about `steps` interpreted inner-loop steps."""
        global _steps_left
        if _steps_left >= 0:
            _steps_left -= steps
        if 0 <= _steps_left < INTERPRETED_STEPS - _KEPT_STEPS and self.is_kept:
            return self
        return self.interpreted if _steps_left >= 0 else self

    @property
    def is_kept(self) -> bool:
        """Whether it can be loaded without numba."""
        return False

    def sized_alone(self, steps: int) -> Callable[P, R]:
        """As `sized`, by this loop's work alone: for one that stays small even in a large job."""
        self._own_steps += steps
        return self.interpreted if self._own_steps <= INTERPRETED_STEPS else self

    def _compile(self, afresh: bool = False) -> Callable[P, R]:
        prefer_compiled()
        with _lock:
            if self._compiled is None or afresh:
                numba, function = loaded_numba(), self.interpreted
                # numba's cache goes by this name, and would not notice an edit in another file.
                function.__qualname__ = f"{function.__name__}_{source_digest(function)}"
                try:
                    compiled = numba.njit(function, nogil=True, cache=True, **OPTIONS)
                except RuntimeError:  # Nowhere to keep a cache, as in a read-only install.
                    compiled = self._uncached()
                if afresh:
                    compiled.recompile()  # This empties its cache.
                self._compiled = compiled
            return self._compiled

    def _uncached(self) -> Callable[P, R]:
        _warn_uncached()
        return _numba().njit(self.interpreted, nogil=True, **OPTIONS)


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Decorate a loop that numba can compile."""
    return Kernel(function)
