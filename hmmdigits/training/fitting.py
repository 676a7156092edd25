"""The `network` and `encoder` steps: a cosine scorer on a pretrained encoder's features."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hmmdigits.acoustic.calibration import Calibration
from hmmdigits.acoustic.cosine_scorer import CosineScorer
from hmmdigits.acoustic.hmms import SILENCE, HmmSet
from hmmdigits.acoustic.model import Model
from hmmdigits.acoustic.pretrained import Prior
from hmmdigits.acoustic.scorer import Piece
from hmmdigits.base.errors import InputError
from hmmdigits.base.progress import part
from hmmdigits.features.encoder import unit
from hmmdigits.features.spectrum import split_rows
from hmmdigits.scoring.alignment import align
from hmmdigits.scoring.counts import Counts
from hmmdigits.scoring.intervals import error_interval
from hmmdigits.search.decoder import Decoder
from hmmdigits.training import kmeans
from hmmdigits.training.flat import loosened
from hmmdigits.training.lda import Scatter, discriminants
from hmmdigits.training.steps import Encode, Learn
from hmmdigits.training.takes import Take, encoded, read_takes
from hmmdigits.training.trainer import Trainer
from hmmdigits.training.tuning import copies_scatter, fine_tuned

_SCALE = 20.0  # From a cosine to a log score, so that a word outweighs its penalty.
_FLOOR = 0.3  # With no prior, the cosine that any sound earns from silence and from the filler.
_PRIOR_FRAMES = 3000  # What the prior's spread within a state counts as.
_SECONDS_A_STATE, _MOST_SECONDS = 5, 7200  # More audio than this hardly moves a mean.
_GAP_FRAMES = 25  # A stop's closure is shorter. Sound past a longer gap is not the same word.
_ALIGNMENTS = 2  # The first mends the rough start. Each further one costs as much, and moves less.
_IGNORED_KINDS = 64  # Centres for the recordings that have no words.
_TESTED = 400  # Recordings, at most, in the estimate for new speakers.
_SCORED = 256  # Recordings that are scored together.
_TUNED_VOICES = 4  # With fewer, fine-tuning learns the voices and not the words.
_REFITTED = 600  # Takes, at least, that are encoded again after fine-tuning: 60 a digit.


def _silence(hmms: HmmSet) -> int:
    """The class of all the states of silence."""
    return hmms.units[SILENCE].states[0]


def _classes(hmms: HmmSet, states: np.ndarray) -> np.ndarray:
    classes = np.arange(len(hmms.mixtures))
    classes[list(hmms.units[SILENCE].states)] = _silence(hmms)
    return classes[states]


def _scatter(prior: Prior, hmms: HmmSet, takes: Sequence[Take]) -> Scatter:
    points = np.concatenate([prior.points(take.rows)[take.under] for take in takes])
    classes = _classes(hmms, np.concatenate([take.states for take in takes]))
    return Scatter.of(points, classes, len(hmms.mixtures))


def _scorer(
    prior: Prior, hmms: HmmSet, scatter: Scatter, ignored: np.ndarray, dimension: int
) -> CosineScorer:
    """LDA, with the prior's spread mixed into the user's."""
    size, means, frames = prior.basis.shape[1], scatter.means, scatter.counts.sum()
    within = (scatter.within + _PRIOR_FRAMES * np.eye(size)) / (frames + _PRIOR_FRAMES)
    seen = means[scatter.counts > 0]
    # The directions of all speech are kept beside those of the words: they tell the two apart.
    general = prior.speech.T @ prior.speech / max(1, len(prior.speech))
    axes, _ = discriminants(within, seen.T @ seen / len(seen) + general, dimension)
    pauses = np.vstack([prior.pauses, means[_silence(hmms)]])
    fillers = np.vstack([prior.speech, pauses, ignored]) if len(prior.speech) else ignored
    basis, means, pauses, fillers = (
        (table @ axes).astype(np.float32) for table in (prior.basis, means, pauses, fillers)
    )
    floor = -1.0 if len(prior.speech) else _FLOOR
    tables = basis, means, np.zeros(len(means), np.float32), pauses, fillers
    return CosineScorer(prior.encoder, prior.centre, *tables, floor, _SCALE)


def _scored(model: Model, scorer: CosineScorer, takes: Sequence[Take]) -> Iterator[list[Piece]]:
    for at in range(0, len(takes), _SCORED):
        own = takes[at : at + _SCORED]
        scores, _ = scorer.score_rows(model.hmms, np.concatenate([take.rows for take in own]))
        for take, rows in zip(own, split_rows(scores, [len(t.rows) for t in own]), strict=True):
            yield [Piece(0, rows[take.under])]


def _start_evenly(prior: Prior, hmms: HmmSet, takes: Sequence[Take]) -> None:
    """Spread a single word's states evenly over what the prior hears as speech.

    From a take or two, Gaussians cannot tell where a word ends and the room begins.
    """
    kinds, quiet = unit(np.vstack([prior.pauses, prior.speech])), _silence(hmms)
    for take in (take for take in takes if len(take.words) == 1):
        nearest = (prior.points(take.rows) @ kinds.T).argmax(axis=1)
        speech = np.flatnonzero(nearest[take.under] >= len(prior.pauses))
        states = _classes(hmms, take.states)
        states = states[(np.diff(states, prepend=-1) != 0) & (states != quiet)]
        frames = max(np.split(speech, np.flatnonzero(np.diff(speech) > _GAP_FRAMES) + 1), key=len)
        if len(frames) >= len(states):
            first, size = frames[0], frames[-1] + 1 - frames[0]
            take.states = np.full(len(take.states), quiet)
            take.states[first : first + size] = states[np.arange(size) * len(states) // size]


def _realign(model: Model, scorer: CosineScorer, takes: Sequence[Take]) -> None:
    decoder = Decoder(model)
    scorer = replace(scorer, fillers=scorer.fillers[:0])  # They would change no path.
    for take, pieces in zip(takes, _scored(model, scorer, takes), strict=True):
        if path := decoder.align(take.words, pieces)[0]:
            take.states = path.states


def _estimate(model: Model, scorer: CosineScorer, takes: Sequence[Take], voices: int) -> str:
    """How a scorer does on the takes of speakers whom it was not fitted to."""
    decoder, counts = Decoder(model), defaultdict[str, Counts](Counts)
    scored = model.vocabulary.scored_words
    for take, pieces in zip(takes, _scored(model, scorer, takes), strict=True):
        path = decoder.search(decoder.grammar, pieces)[0]
        heard = path.said if path else []
        counts[take.speaker] += Counts.of(align(scored(take.words), scored(heard)))
    spread = "so few voices make it a rough guide"
    if len(counts) > 2:
        spread = "95% interval {:.1f} to {:.1f}".format(*error_interval(list(counts.values())))
    return (
        f"Estimate for new speakers: {sum(counts.values(), Counts()).error_rate:.1f}% word error "
        f"({spread}), from a quick fit without {len(counts)} of the {voices} speakers. "
        "`hmmdigits crossval` measures the whole training."
    )


def _voices(takes: Sequence[Take]) -> int:
    """How many people say the usual word."""
    speakers = Counter(word for word, _ in {(w, t.speaker) for t in takes for w in t.words})
    return int(np.median(list(speakers.values())))


def calibration_for(general: Calibration, scorer: CosineScorer, voices: int) -> Calibration:
    """A prior's calibration, told what it needs to know of one model."""
    nearest = (unit(scorer.means) @ unit(scorer.fillers).T).max(axis=1)
    headroom = scorer.scale * float(1 - np.median(nearest))
    return replace(general, voices=min(voices, general.voices), headroom=headroom)


def fit_scorer(trainer: Trainer, step: Learn | Encode, prior: Prior) -> None:
    """Take the Gaussians' alignment, and fit the scorer that replaces them."""
    data, model, hmms = trainer.data, trainer.model, trainer.model.hmms
    seconds = min(_SECONDS_A_STATE * len(hmms.mixtures), _MOST_SECONDS)
    everything = read_takes(trainer, model, prior.encoder, seconds)
    if not (takes := [take for take in everything if take.words]):
        raise InputError("no recording fits its words.", "Check the transcripts and the audio.")
    others = [prior.points(take.rows) for take in everything if not take.words]
    ignored = kmeans.centres(np.concatenate([prior.pauses[:0], *others]), _IGNORED_KINDS)
    voices, front_end = _voices(takes), model.front_end

    def fitted(scatter: Scatter) -> CosineScorer:
        return _scorer(prior, hmms, scatter, ignored, step.dimension)

    if len(prior.speech):
        _start_evenly(prior, hmms, takes)
    for _ in range(_ALIGNMENTS):
        _realign(model, fitted(_scatter(prior, hmms, takes)), takes)
    model, silence = replace(model, hmms=loosened(hmms)), _silence(hmms)
    for take in takes:
        take.states = _classes(hmms, take.states)
    if strangers := data.spare_speakers():
        known = _scatter(prior, hmms, [take for take in takes if take.speaker not in strangers])
        if tested := [take for take in takes if take.speaker in strangers][:_TESTED]:
            trainer.note(_estimate(model, fitted(known), tested, len(data.speakers)))
    tunable = prior.tunable if step.updates and voices >= _TUNED_VOICES else None
    needs_copies = tunable is not prior  # A tuned network has learned from them already.
    if tunable:
        own = [replace(take, rows=take.rows[:, -tunable.encoder.dimension :]) for take in takes]
        none = tunable.pauses[:0]  # Fine-tuning uses no filler, so nothing need be ignored.
        start = _scorer(tunable, hmms, _scatter(tunable, hmms, own), none, step.dimension)
        report, music = part(trainer.report, 1 / 3, 2 / 3), list(np.exp(tunable.music))
        network = fine_tuned(front_end, start, takes, music, silence, step, report)
        # The sample's order shares it evenly among the words, so its first part does too.
        prior, takes = prior.tuned(network), takes[: max(len(takes) // 2, _REFITTED)]
        found = encoded(prior.encoder, front_end, [take.stretches for take in takes])
        takes = [replace(take, rows=rows) for take, (rows, _) in zip(takes, found, strict=True)]
    scatter = _scatter(prior, hmms, takes)
    if needs_copies:
        scatter += copies_scatter(front_end, prior, takes, silence, len(hmms.mixtures), step.seed)
    scorer = fitted(scatter)
    calibration = prior.calibration and calibration_for(prior.calibration, scorer, voices)
    trainer.model = replace(trainer.model, hmms=model.hmms, scorer=scorer, calibration=calibration)
