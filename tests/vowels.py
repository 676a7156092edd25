"""Synthetic vowels, as words that are quick to make and easy to tell apart."""

import numpy as np

from hmmdigits import Corpus, Utterance
from hmmdigits.audio.read import write_wav
from hmmdigits.audio.sound import Audio

RATE = 8000
FORMANTS = {"alpha": (750, 1200), "india": (350, 2400), "oscar": (450, 800)}


def vowel(word="alpha", pitch=120.0, seconds=0.35):
    time = np.arange(int(seconds * RATE)) / RATE
    harmonics = np.arange(pitch, 3800, pitch)
    gains = 0.05 + sum(1 / (1 + ((harmonics - f) / 120) ** 2) for f in FORMANTS[word])
    wave = gains @ np.sin(2 * np.pi * np.outer(harmonics, time))
    return 0.3 * wave / np.abs(wave).max() * np.sqrt(np.sin(np.pi * time / seconds))


def recording(seconds, sounds, noise=1e-3, seed=0):
    samples = noise * np.random.default_rng(seed).normal(size=int(seconds * RATE))
    for start, sound in sounds:
        samples[int(start * RATE) :][: len(sound)] += sound
    return Audio(samples.astype(np.float32), RATE)


def write_corpus(folder, speakers=4, takes=4):
    rng, utterances = np.random.default_rng(0), []
    for speaker in range(speakers):
        for word in FORMANTS:
            for take in range(takes):
                sound = vowel(word, rng.uniform(100, 140), rng.uniform(0.3, 0.4))
                path = folder / f"{word}_s{speaker}_{take}.wav"
                write_wav(path, recording(0.8, [(0.2, sound)], seed=len(utterances)))
                utterances.append(Utterance(path, f"s{speaker}", (word,)))
    corpus = Corpus(utterances)
    corpus.save(folder / "manifest.tsv")
    return corpus
