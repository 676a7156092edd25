"""What is wrong with a recording's sound, whatever its words."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from hmmdigits.audio.levels import FRAME_SECONDS, SPEECH_DEPTH_DB, frame_powers
from hmmdigits.audio.read import read_blocks
from hmmdigits.audio.sound import Audio
from hmmdigits.base.errors import InputError
from hmmdigits.base.workers import open_workers
from hmmdigits.corpus.utterance import Utterance
from hmmdigits.features.recordings import batches
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import Cutter

_SILENT_DB = -70.0  # Of full scale: ten steps of a 16-bit sample.
_WORD_FRAMES = 5  # A word stays loud for 0.1 s; the click of a key does not.
_STEADY_DB = 3.0  # Noise alone varies less than this from its quiet frames to its loud ones.
# Peaks are flat by chance in fewer samples than this: a share of the loud ones, and a count.
_CLIPPED_SHARE, _CLIPPED_SAMPLES = 0.002, 5
_CLIPPED_RANGE = 0.25  # In quieter or 8-bit audio, the coarse steps alone make flat tops.
_FLAT = 1e-4  # Of the samples' range: a few steps of 16 bits, which is what dither adds.
# An edge this near the loudest frame is inside a word: in a corpus trimmed tight, and in others.
_CUT_DB = (3.0, 10.0)
_SPEECH_RATE = 16_000  # The VAD need not hear higher sounds.


@dataclass(frozen=True, slots=True)
class Inspection:
    """A recording's faults, each as problem -> (how bad, detail), and its samples' digest."""

    faults: dict[str, tuple[float, str]] = field(default_factory=dict)
    digest: bytes | None = None  # None if it is of no use.
    edges: tuple[float, ...] = ()  # How far its first and last frames lie under the loudest, in dB.
    depth: float = 0.0  # The same for its quiet frames.

    def judge_edges(self, limits: Iterable[float]) -> None:
        """Note a start or an end that lies less than its limit, in dB, under the loudest frame."""
        sides = zip(("starts", "ends"), self.edges, limits, strict=False)
        if cut := [side for side, edge, most in sides if edge < min(most, self.depth / 2)]:
            detail = f"it {' and '.join(cut)} in the middle of a sound"
            self.faults["cut-off"] = -min(self.edges), detail


def take_fault(audio: Audio) -> Literal["silent", "clipped", "cut-off"] | None:
    """The worst fault of one untrimmed take that should hold words, as `check` would name it."""
    inspection = _inspect([audio], has_words=True) if audio.samples.any() else None
    if inspection is None or inspection.digest is None:
        return "silent"
    inspection.judge_edges([_CUT_DB[1]] * 2)
    if "clipped" in inspection.faults:
        return "clipped"
    return "cut-off" if inspection.faults else None


def _flat_tops(samples: np.ndarray) -> tuple[float, int]:
    """The range of the samples, and how many samples sit at an extreme right after another."""
    high, low = float(samples.max()), float(samples.min())
    margin = (high - low) * _FLAT
    sides = samples >= high - margin, samples <= low + margin
    return high - low, sum(int((side[1:] & side[:-1]).sum()) for side in sides)


def _inspect(blocks: Iterable[Audio], has_words: bool) -> Inspection:
    digest, parts, tops, vad, heard = hashlib.sha256(), [], [], None, False
    for block in blocks:
        samples, size = block.samples, round(FRAME_SECONDS * block.rate)
        digest.update(samples.tobytes())
        parts.append(frame_powers(block))
        tops.append(_flat_tops(samples))
        vad = vad or Cutter(FrontEnd(rate=min(block.rate, _SPEECH_RATE)), block.rate, live=True)
        heard = heard or bool(vad.feed(samples))
    powers = np.concatenate(parts)
    if vad is None or len(powers) < 2:
        return Inspection({"cut-off": (np.inf, f"it is under {2 * FRAME_SECONDS:g} s long")})
    levels = 10 * np.log10(np.maximum(powers, np.finfo(np.float32).tiny))
    # A microphone that is starting up sends zeros, which are no measure of its noise.
    ranked = np.sort(levels[powers > 0] if powers.any() else levels)
    peak, quiet = float(ranked[-1]), float(ranked[len(ranked) // 10])
    if has_words and peak < _SILENT_DB:
        return Inspection({"silent": (-peak, "it has no sound")})
    held = ranked[-min(_WORD_FRAMES, 1 + len(ranked) // 4)]  # Trimmed words are short.
    if has_words and (held < quiet + _STEADY_DB or not (heard or vad.finish())):
        return Inspection({"silent": (-peak, "it holds only steady sound or clicks")})

    faults = {}
    widest = max(span for span, _ in tops)
    flat = sum(count for span, count in tops if np.isclose(span, widest, rtol=0.01))
    share = flat / (size * int(np.count_nonzero(levels > peak - SPEECH_DEPTH_DB)))
    if flat >= _CLIPPED_SAMPLES and share > _CLIPPED_SHARE and widest > _CLIPPED_RANGE:
        faults["clipped"] = share, f"{share:.1%} of its sound is at the limit"
    edges = (peak - float(levels[0]), peak - float(levels[-1])) if has_words else ()
    return Inspection(faults, digest.digest(), edges, peak - quiet)


def _inspect_batch(utterances: Sequence[Utterance]) -> list[Inspection]:
    results = []
    for utterance in utterances:
        try:
            blocks = read_blocks(utterance.path, utterance.start, utterance.end)
            results.append(_inspect(blocks, bool(utterance.words)))
        except InputError as error:
            results.append(Inspection({"unreadable": (0.0, f"{error.problem} {error.remedy}")}))
    return results


def inspect(utterances: Sequence[Utterance], jobs: int | None = None) -> list[Inspection]:
    """Read each recording once, in blocks."""
    with open_workers(jobs) as workers:
        rows = [(batch,) for batch in batches(utterances)]
        results = [result for own in workers.map(_inspect_batch, rows) for result in own]
    if spoken := [result for result in results if result.edges]:
        # An edge is suspect if it is far louder than this corpus's edges usually are.
        limits = np.clip(np.quantile([r.edges for r in spoken], 0.25, axis=0) / 3, *_CUT_DB)
        for result in spoken:
            result.judge_edges(limits)
    return results
