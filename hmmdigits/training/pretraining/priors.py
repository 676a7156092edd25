"""An encoder's prior: how one sound varies between people, and what all speech sounds like."""

from collections.abc import Sequence

import numpy as np

from hmmdigits.acoustic.pretrained import Prior
from hmmdigits.augment.augmenter import Augmenter, Clip, Example
from hmmdigits.features.encoder import BandEncoder, row_labels
from hmmdigits.features.joined import JoinedEncoder
from hmmdigits.features.settings import FrontEnd
from hmmdigits.training import kmeans
from hmmdigits.training.lda import Scatter, general_axes
from hmmdigits.training.pretraining.distillation import clips_of
from hmmdigits.training.pretraining.passages import Part
from hmmdigits.training.pretraining.targets import QUIET, TALK

# The filler's centres. More fit other sounds more closely, and each costs a cosine a frame.
_TALK_KINDS, _WORD_KINDS, _PAUSE_KINDS = 448, 256, 32
_DIMENSION = 384  # Axes that are kept. More tell sounds apart better, and make every cosine dearer.
_SHRINKAGE = 0.1  # Keeps an axis along which these few words hardly vary from seeming the best.
# Beside Whisper's, the network's features are scaled by this before shrinking. The network has
# learned these very words, so it varies less on them than on a user's, and would count too much.
_LEARNED_SCALE = 0.4
_TOGETHER = 32  # Examples in one call of the encoder.
_PAUSE_MARGIN = 8  # Frames. Nearer to speech than this, a quiet frame may be a weak consonant.


def encoded_examples(
    encoder: BandEncoder,
    front_end: FrontEnd,
    clips: Sequence[Clip],
    noises: Sequence[np.ndarray],
    frames: int,
) -> tuple[np.ndarray, list[Example]]:
    """The rows of so many frames of augmented clips and as many of plain ones; and the examples."""
    rng, found = np.random.default_rng(0), []
    examples = Augmenter(encoder.bank(front_end), clips, 0, noises, 200).batch(frames, -1)
    for number in rng.permutation(len(clips)).tolist():
        if (frames := frames - len(clips[number].labels)) > 0:
            examples.append(Example(*clips[number][:2]))
    for at in range(0, len(examples), _TOGETHER):
        own = examples[at : at + _TOGETHER]
        found += encoder.encode_powers(front_end, [example.powers for example in own], rng)
    return np.concatenate(found), examples


def prior_of(
    encoder: BandEncoder,
    front_end: FrontEnd,
    parts: Sequence[Part],
    powers: Sequence[list[np.ndarray]],
    classes: np.ndarray,
    noises: Sequence[np.ndarray],
    frames: int,
) -> Prior:
    """From so many frames of augmented speech, and as many of plain speech.

    `powers` has each passage in the encoder's own bands, and `classes` is that of the targets.
    """
    rows, examples = encoded_examples(encoder, front_end, clips_of(parts, powers), noises, frames)
    labels = []
    for example in examples:
        kinds, reach = classes[example.labels], np.ones(2 * _PAUSE_MARGIN + 1)
        near = np.convolve(kinds != QUIET, reach)[_PAUSE_MARGIN:-_PAUSE_MARGIN] > 0
        kinds[near & (kinds == QUIET)] = TALK - 1
        labels.append(row_labels(encoder, front_end, kinds))
    kinds = np.concatenate(labels)
    scales, spoken = np.ones(encoder.dimension, np.float32), (kinds >= 0) | (kinds == TALK)
    if isinstance(encoder, JoinedEncoder):
        scales[encoder.first.dimension :] = _LEARNED_SCALE
    words = Scatter.of(rows * scales, kinds, kinds.max() + 1)
    centre, basis, _ = general_axes(words, rows[spoken] * scales, _DIMENSION, _SHRINKAGE)
    unscaled = centre / scales, basis * scales[:, None]
    centre, basis = (array.astype(np.float16).astype(np.float32) for array in unscaled)
    # Words said alone sound unlike talk. Clustered with it, these few would crowd other sounds out.
    groups = (kinds == QUIET, _PAUSE_KINDS), (kinds == TALK, _TALK_KINDS), (kinds >= 0, _WORD_KINDS)
    kinds_of = (kmeans.centres((rows[own] - centre) @ basis, count) for own, count in groups)
    pauses, *speech = (own.astype(np.float16).astype(np.float32) for own in kinds_of)
    return Prior(encoder, centre, basis, pauses, np.concatenate(speech), None)
