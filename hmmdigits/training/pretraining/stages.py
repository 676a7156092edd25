"""The whole of pretraining. Each stage leaves files in the work folder, and a new run goes on."""

import logging
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from hmmdigits.acoustic.pretrained import NETWORK_FRONT_END, Prior
from hmmdigits.audio.read import read_audio
from hmmdigits.audio.sound import resample
from hmmdigits.augment.filter_banks import to_peak
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import replacing, write_text
from hmmdigits.base.workers import Workers
from hmmdigits.features.encoder import BandEncoder, FilterBank
from hmmdigits.features.tdnn import Tdnn, mel_bank
from hmmdigits.training.descent import Descent, rounded
from hmmdigits.training.pretraining.distillation import Plan, distil, untrained
from hmmdigits.training.pretraining.passages import Part, Saying
from hmmdigits.training.pretraining.priors import prior_of
from hmmdigits.training.pretraining.targets import Targets, targets_of

T = TypeVar("T", Part, Targets)

_NOISE_FRAMES = 500  # Long noises are cut to about this, so that each second is drawn as often.
_EXCERPTS, _EXCERPT_FRAMES, _FAINTEST = 48, 200, 1e-12  # A megabyte of music.
_SAVE_EVERY = 250  # Updates: a few minutes.

_log = logging.getLogger(__name__)


class Listed(NamedTuple):
    """A recording to learn from; the fields after the first are those of a `Saying`."""

    path: Path
    speaker: str
    word: str = ""
    weight: float = 1.0


def _save(path: Path, arrays: Sequence[np.ndarray]) -> None:
    with replacing(path) as file:
        np.savez(file, *arrays)


def _load(path: Path) -> list[np.ndarray]:
    with np.load(path) as arrays:
        return list(arrays.values())


def _kept(stem: Path, kind: type[T], make: Callable[[], T]) -> T:
    """Its arrays stay on disk, one to a file, so memory does not limit the hours of speech."""
    paths = [stem.with_suffix(f".{field}.npy") for field in kind._fields]
    if not paths[-1].exists():
        for path, array in zip(paths, make(), strict=True):
            with replacing(path) as file:
                np.save(file, array)
        _log.info("Made %s", stem)
    return kind(*(np.asarray(np.load(path, mmap_mode="r")) for path in paths))


def _claim(work: Path, inputs: object) -> None:
    """Stages that were made from other inputs would be mixed into this run in silence."""
    stamp, key = work / "inputs.txt", f"{zlib.crc32(repr(inputs).encode()):08x}"
    if stamp.exists() and stamp.read_text("ascii") != key:
        problem = "this run began with other recordings, another teacher or other targets."
        raise InputError(problem, "Give an empty folder.", work)
    write_text(stamp, key)


def _part(number: int, listed: Sequence[Listed], teacher: BandEncoder, work: Path) -> Part:
    def make() -> Part:
        sayings = [Saying(read_audio(own.path), *own[1:]) for own in listed]
        return Part.of(NETWORK_FRONT_END, teacher, sayings, number)

    return _kept(work / f"part{number}", Part, make)


def noise_powers(bank: FilterBank, paths: Sequence[Path]) -> list[np.ndarray]:
    """Recorded noises as the augmenter takes them."""
    found = []
    for path in paths:
        (powers,) = bank.powers([resample(read_audio(path, channel=0), bank.rate).samples])
        totals = powers.sum(axis=1)
        powers = powers[totals > 1e-7 * totals.max()]  # Short clips are padded with zeros.
        cuts = np.array_split(powers, max(1, len(powers) // _NOISE_FRAMES))
        found += [to_peak(cut) for cut in cuts if len(cut) >= 15]
    return found


def excerpts(paths: Sequence[Path]) -> np.ndarray:
    """A prior's `music`: short cuts, spread evenly over each recording and shared among them."""
    found = []
    for path in paths:
        cuts = noise_powers(mel_bank(NETWORK_FRONT_END), [path])
        places = np.linspace(0, len(cuts) - 1, _EXCERPTS // len(paths) + 2)[1:-1].astype(int)
        found += [to_peak(cuts[n][:_EXCERPT_FRAMES]) for n in places]
    return np.log(np.array(found) + _FAINTEST).astype(np.float16).astype(np.float32)


class Pretraining:
    """Speech with the teacher's targets, and noises."""

    def __init__(
        self,
        listed: Sequence[Listed],
        noises: Sequence[Path],
        teacher: BandEncoder,
        plan: Plan,
        work: Path,
        workers: Workers,
    ) -> None:
        self._noises, self._plan, self._work, self._workers = noises, plan, work, workers
        _claim(work, (listed, teacher.describe(), plan.parts, plan.dimension))
        rows = [(number, listed[number :: plan.parts]) for number in range(plan.parts)]
        self._parts = list(workers.map(_part, rows, teacher, work))
        make = partial(targets_of, self._parts, plan.dimension)
        self._targets = _kept(work / "targets", Targets, make)

    def network(self) -> Tdnn:
        """Distil the teacher."""
        plan, path = self._plan, self._work / f"network-{self._plan.key}.npz"
        network = untrained(NETWORK_FRONT_END, plan)
        descent = Descent.start(network.layers, muon=True)
        network = replace(network, layers=descent.layers)
        state = [
            *(array for own in descent.layers for array in own),
            *descent.means,
            *descent.squares,
        ]
        if path.exists():
            done, *saved = _load(path)
            descent.updates = int(done)
            for array, own in zip(state, saved, strict=True):
                array[:] = own
        noises, losses = noise_powers(mel_bank(NETWORK_FRONT_END), self._noises), []
        for loss in distil(
            network, descent, self._parts, self._targets, noises, plan, self._workers
        ):
            losses.append(loss)
            if descent.updates % _SAVE_EVERY == 0 or descent.updates == plan.updates:
                _save(path, [np.array(descent.updates), *state])
                recent = np.mean(losses[-_SAVE_EVERY:])
                _log.info("Update %d of %d: loss %.4f", descent.updates, plan.updates, recent)
        return rounded(network)

    def prior(self, encoder: BandEncoder) -> Prior:
        """That of the network, alone or beside any Whisper."""
        bank, parts = encoder.bank(NETWORK_FRONT_END), self._parts
        powers = [
            [to_peak(own) for own in bank.powers(part.split(part.samples.astype(np.float32)))]
            if len(bank.hertz) != part.powers.shape[1]
            else part.split(part.powers)
            for part in parts
        ]
        noises, frames = noise_powers(bank, self._noises), self._plan.prior_frames
        classes = self._targets.classes
        return prior_of(encoder, NETWORK_FRONT_END, parts, powers, classes, noises, frames)
