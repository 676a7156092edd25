"""What a user can expect from the data that they gave, and what to record next."""

from hmmdigits.language.vocabulary import Vocabulary
from hmmdigits.training.data import ESTIMATED_SPEAKERS, TrainingData

# Speakers, and takes of each word in all, past which errors fall only slowly (docs/accuracy.md).
_ENOUGH = {True: (5, 10), False: (20, 30)}


def advice(data: TrainingData, vocabulary: Vocabulary, judged: bool) -> list[str]:
    """Notes for a model. `judged` is whether it rests on a pretrained encoder's prior."""
    notes, wants, voices = [], [], len(data.speakers)
    speakers, takes = _ENOUGH[judged]
    if not judged:
        notes.append("This model cannot tell its words from other speech; `default` can.")
    elif voices < ESTIMATED_SPEAKERS:
        usual = "1 word in 30 from one voice, and 1 in 70 from three"
        notes.append(f"With ten words, expect strangers' errors at about {usual}.")
    if voices < speakers:
        wants.append(f"other voices (you have {voices}; aim for {speakers})")
    if rare := sorted((w for w in vocabulary.words if data.words[w] < takes), key=data.words.get):  # type: ignore[arg-type]
        listed = ", ".join(f"{word} ({data.words[word]})" for word in rare[:5])
        wants.append(f"more takes of {listed}{', ...' * (len(rare) > 5)} (aim for {takes})")
    return notes + ([f"What would help most: {'; then '.join(wants)}."] if wants else [])
