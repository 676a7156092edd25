"""What is known about each word of the free search: the input of calibration."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import asinh, exp, log
from typing import NamedTuple

import numpy as np

from hmmdigits.acoustic.calibration import Calibration
from hmmdigits.search.path import Path

MEASURES = (
    "margin",  # The word's mean score a frame, over the filler.
    *("first_third", "last_third", "weakest_third", "weakest_state"),
    "over_silence",
    "under_best",  # How far its states lie under each frame's best state.
    "filler",  # How like any known sound its frames are.
    "gain",  # Over a pause, in all.
    *("lead", "lead_a_frame"),  # Over the other words that could stand in its place.
    "frames",
    "usual_frames",
    "rarity",  # The word's weight in the free loop.
    "held",  # The share of its frames in the one state where it stays longest.
    "visited",  # The share of its states that it does not skip.
    "contrast",  # Its loudest frame, against the quietest near it.
    *("level", "pace", "others", "others_filler"),  # Set against the clearest of the other words.
    "all_others",  # The mean margin of them all.
    "words",
    *(
        f"{name}_{side}"
        for side in ("before", "after")
        for name in (
            "pause",
            "speech_beside",  # Speech that no word explains, next to it.
            "speech",  # The same, up to the next word.
            "word",  # Whether there is a next word, its margin, and whether it is the same word.
            "margin",
            "same",
            "best",  # The best margin of any word on that side.
        )
    ),
    "quietest",  # Its level against the loudest frame of all.
    "few_voices",
    "headroom",
)

_BESIDE_FRAMES = 25  # About a syllable.
_NO_WORD = -10.0  # Under any real margin.
_CLEARER = 1.5  # A word whose margin is so much higher counts e times as much among the others.
_LONG_PAUSE_SECONDS = 1.0  # A stream ends its sentence at about this, so longer ones say no more.
_MOST_CONTRAST = 12.0  # About 50 dB. More only tells digital silence from a quiet room.
_MOST_WORDS = 8  # Past this, their number says no more about one of them.


class Expected(NamedTuple):
    """Of a pronunciation."""

    frames: float  # If it visits every state.
    states: int
    weight: float


def speech_scores(scores: np.ndarray, silence: Sequence[int]) -> np.ndarray:
    """How far each frame is from silence or noise."""
    return scores.max(axis=1) - scores[:, silence].max(axis=1)


class _Own(NamedTuple):
    """What a word's own frames show."""

    margin: float
    parts: list[float]  # What its first, last and weakest thirds and its weakest state earn.
    silence: float  # This and the next two are means of its frames' scores.
    best: float
    filler: float
    level: float
    contrast: float
    held: float
    states: int

    @classmethod
    def of(cls, path: Path, frames: np.ndarray, first: int, end: int) -> "_Own":
        """`frames` has each one's scores as silence, as its best state and as filler; its level."""
        earned, nodes, count = path.emissions[first:end], path.nodes[first:end], end - first
        nodes = nodes - nodes.min()
        visits, sums = np.bincount(nodes).tolist(), np.bincount(nodes, earned).tolist()
        states = [own / stay for own, stay in zip(sums, visits, strict=True) if stay]
        third, running = max(1, count // 3), [0.0, *accumulate(earned.tolist())]
        thirds = [(b - a) / third for a, b in zip(running, running[third:], strict=False)]
        silence, best, filler, _ = (frames[first:end].sum(axis=0) / count).tolist()
        level = float(frames[first:end, -1].max())
        floor = float(frames[max(0, first - _BESIDE_FRAMES) : end + _BESIDE_FRAMES, -1].min())
        parts = [thirds[0], thirds[-1], min(thirds), min(states)]
        contrast, held = min(level - floor, _MOST_CONTRAST), max(visits) / count
        return cls(
            running[-1] / count, parts, silence, best, filler, level, contrast, held, len(states)
        )


def measures(
    path: Path,
    scores: np.ndarray,
    cues: np.ndarray,
    quiet: np.ndarray,
    times: Sequence[tuple[float, float]],
    leads: Sequence[float],
    expected: Sequence[Expected],
    calibration: Calibration,
) -> np.ndarray:
    """(words, MEASURES) for the words of a path, with their first and last `times` in seconds.

    `quiet` has each frame's score as silence, and `leads` each word's log odds against its rivals.
    Most recordings have few words, so this works on plain numbers, which is then faster.
    """
    words, count, best = path.spoken, len(path.spoken), scores.max(axis=1)
    table = np.column_stack([quiet, best, cues])
    owns = [_Own.of(path, table, word.first, word.end) for word in words]
    lengths = [log((w.end - w.first) / e.frames) for w, e in zip(words, expected, strict=True)]

    # A word that is alone is set against itself.
    clearest = max(own.margin for own in owns)
    clear = [exp(max(own.margin - clearest, 2 * _NO_WORD) / _CLEARER) for own in owns]
    weighed = np.array([
        (c * own.level, c * length, c * own.margin, c * own.filler, c, own.margin)
        for own, length, c in zip(owns, lengths, clear, strict=True)
    ])  # fmt: skip
    rests = (weighed.sum(axis=0) - weighed if count > 1 else weighed).tolist()

    # Of each gap, the first and the last included.
    unexplained = [0.0, *accumulate((best - quiet).tolist())]
    firsts, ends = [0, *(w.end for w in words)], [*(w.first for w in words), len(scores)]
    between = (min(max(b[0] - a[1], 0), _LONG_PAUSE_SECONDS) for a, b in pairwise(times))
    pauses = [_LONG_PAUSE_SECONDS, *between, _LONG_PAUSE_SECONDS]
    same = [False, *(a == b for a, b in pairwise(path.said)), False]
    margins = [_NO_WORD, *(max(own.margin, _NO_WORD) for own in owns), _NO_WORD]
    earlier, later = [*accumulate(margins, max)], [*accumulate(margins[::-1], max)][::-1]

    def side(gap: int, near: tuple[int, int], margin: float, best: float) -> tuple[float, ...]:
        spans = (max(firsts[gap], near[0]), min(ends[gap], near[1])), (firsts[gap], ends[gap])
        speech = (asinh((unexplained[end] - unexplained[first]) / 10) for first, end in spans)
        return pauses[gap] ** 0.5, *speech, 0 < gap < count, margin, same[gap], best

    rows, loudest = [], float(cues[:, -1].max())
    for n, (word, own, usual) in enumerate(zip(words, owns, expected, strict=True)):
        frames, gain = word.end - word.first, own.margin - own.silence
        level, length, margin, filler = (total / rests[n][4] for total in rests[n][:4])
        rows.append((
            own.margin, *own.parts, gain, own.best - own.margin, own.filler,
            asinh(gain * frames / 10), asinh(leads[n]), asinh(leads[n] * 10 / frames),
            log(frames), log(usual.frames), usual.weight, own.held, own.states / usual.states,
            own.contrast, own.level - level, lengths[n] - length, margin, filler,
            rests[n][5] / max(1, count - 1), log(min(count, _MOST_WORDS)),
            *side(n, (word.first - _BESIDE_FRAMES, word.first), margins[n], earlier[n]),
            *side(n + 1, (word.end, word.end + _BESIDE_FRAMES), margins[n + 2], later[n + 2]),
            own.level - loudest, calibration.voices**-0.5, calibration.headroom,
        ))  # fmt: skip
    return np.array(rows)
