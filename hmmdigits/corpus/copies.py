"""A corpus written out again at another sample rate."""

from pathlib import Path

from hmmdigits.audio.read import write_wav
from hmmdigits.audio.sound import resample
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.corpus.utterance import Utterance


def copied_at(corpus: Corpus, rate: int, folder: Path) -> Corpus:
    """Write each utterance to `folder` as a numbered 16-bit WAV file at `rate`."""
    copies = [Utterance(folder / f"{n}.wav", u.speaker, u.words) for n, u in enumerate(corpus)]
    for copy, utterance in zip(copies, corpus, strict=True):
        write_wav(copy.path, resample(utterance.read(), rate))
    return Corpus(copies)
