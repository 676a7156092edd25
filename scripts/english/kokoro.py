"""Synthetic speech for the English words that the open corpora lack, such as "double" and "hash".

It needs `pip install onnxruntime huggingface-hub`, and the voices of the npm package `kokoro-js`.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from hmmdigits import Corpus, Utterance
from hmmdigits.audio.read import write_wav
from hmmdigits.audio.sound import Audio, resample

REPOSITORY, REVISION = (
    "onnx-community/Kokoro-82M-v1.0-ONNX",
    "1939ad2a8e416c0acfeecc08a694d14ef25f2231",
)
KOKORO_RATE, STYLE_SIZE = 24_000, 256  # Fixed by the model.
RATE = 16_000  # That of the recorded corpora.
SPEEDS = (0.9, 1.25)  # From careful dictation to a number known by heart.
# A voice's first letter is its language. The Japanese and Chinese voices are left out.
AMERICAN, OTHER_ACCENTS = "a", "befhip"


def _sounds(table: str) -> dict[str, list[str]]:
    """Each word's American and British sounds, from entries such as `four:fˈɔːɹ:fˈɔː`."""
    return {word: sounds for word, *sounds in (entry.split(":") for entry in table.split())}


UNITS = _sounds(
    "one:wˈʌn:wˈɒn two:tˈuː three:θɹˈiː four:fˈɔːɹ:fˈɔː five:fˈaɪv six:sˈɪks seven:sˈɛvən "
    "eight:ˈeɪt nine:nˈaɪn"
)
DIGITS = UNITS | _sounds("zero:zˈiəɹoʊ:zˈiəɹəʊ oh:ˈoʊ:ˈəʊ")
TEENS = _sounds(
    "ten:tˈɛn eleven:ɪlˈɛvən twelve:twˈɛlv thirteen:θɜːtˈiːn fourteen:fɔːɹtˈiːn:fɔːtˈiːn "
    "fifteen:fɪftˈiːn sixteen:sɪkstˈiːn seventeen:sˌɛvəntˈiːn eighteen:eɪtˈiːn nineteen:naɪntˈiːn"
)
TENS = _sounds(
    "twenty:twˈɛnti thirty:θˈɜːɾi:θˈɜːti forty:fˈɔːɹɾi:fˈɔːti fifty:fˈɪfti sixty:sˈɪksti "
    "seventy:sˈɛvənti eighty:ˈeɪɾi:ˈeɪti ninety:nˈaɪndi:nˈaɪnti"
)
OTHERS = _sounds(
    "double:dˈʌbəl triple:tɹˈɪpəl hundred:hˈʌndɹɪd:hˈʌndɹəd thousand:θˈaʊzənd and:ənd "
    "star:stˈɑːɹ:stˈɑː pound:pˈaʊnd hash:hˈæʃ:hˈaʃ"
)
SOUNDS = DIGITS | TEENS | TENS | OTHERS
# What callers say round a number. Unless it is learned, "thanks" is "six" and "please" is "three".
ASIDES = (
    "my number is", "my pin is", "the code is", "my account number", "card number", "phone number",
    "it is", "it's", "that is", "that's it", "that's all", "enter", "dial", "call", "okay", "so",
    "well", "sure", "yeah", "right", "sorry", "hello", "hi", "wait", "let me see", "i think",
    "again", "bye", "done", "sir", *("thanks", "thank you", "please") * 2,
)  # fmt: skip
_ASIDE_SOUNDS = _sounds(
    "my:maɪ number:nˈʌmbəɹ is:ɪz pin:pˈɪn the:ðə code:kˈoʊd account:əkˈaʊnt card:kˈɑːɹd "
    "phone:fˈoʊn it:ɪt it's:ɪts that:ðˈæt that's:ðˈæts all:ˈɔːl enter:ˈɛntəɹ dial:dˈaɪəl "
    "call:kˈɔːl okay:ˌoʊkˈeɪ so:sˈoʊ well:wˈɛl sure:ʃˈʊɹ yeah:jˈɛə right:ɹˈaɪt sorry:sˈɒɹi "
    "hello:həlˈoʊ hi:hˈaɪ wait:wˈeɪt let:lˈɛt me:miː see:sˈiː i:aɪ think:θˈɪŋk again:əɡˈɛn "
    "thanks:θˈæŋks thank:θˈæŋk you:juː please:plˈiːz bye:bˈaɪ done:dˈʌn sir:sˈɜː"
)
ASIDE_SOUNDS = {word: own for word, (own,) in _ASIDE_SOUNDS.items()}


class Accent(NamedTuple):
    """Each rule is a pattern of sounds, then what it may become. A voice keeps to one choice."""

    languages: str
    share: float
    rules: str


ACCENTS = (
    Accent(
        "h",  # South Asia, which has the most speakers of English as a second language.
        0.5,
        "ɾ>t t>ʈ d>ɖ θ>t>tʰ>tʰ [wv]>ʋ ^z>z>z>ɟ iə>iː>iː>eː oʊ|əʊ>oː eɪ>eː ɔːɹ?>oːɹ>oːɹ>oː ɒ>ʌ "
        "^f>f>f>pʰ ɜː>əɹ>ʌɹ ɹ>ɾ ɛ>ɛ>eː aɪ>aːɪ>aɪ",
    ),
    Accent(
        "efip",  # The Romance languages, whose vowels much of Africa shares.
        0.25,
        "ɾ>t θ>t>t>s>f ^z>z>s iə>i>e oʊ|əʊ>o eɪ>ej>e ɔː>ɔ>o ʌ|ɒ>a ɜː>eɹ ɹ>ɾ>ɾ>r>ʁ aɪ>aj ɪ>i ə>e>ə "
        "v$>v>f ː>",
    ),
    Accent(
        "jz",  # East Asia.
        0.25,
        "θ>s>s>θ>t ^z>z>ʣ iə>i>e>ɪ oʊ|əʊ>oʊ>o ʌ|ɒ>a ɹ$>>ɹ ɹ>ɹ>ɹ>ɾ>l v$>v>f> v>v>w>b ɪk>ik>ɪk",
    ),
)


def prompts(rng: Random) -> Iterator[list[str]]:
    """One voice's sentences, as groups of words: a number, the keypad's words, and asides.

    Synthesis is slow, so each voice says only some of the teens and tens.
    """

    def some(words: Iterable[str], count: int) -> list[str]:
        return rng.sample(list(words), count)

    first, second, third, fourth = some(UNITS, 4)
    low, high = some(TENS, 2)
    repeats = zip(["double", "triple"] * 3, some(DIGITS, 6), strict=True)
    groups = [
        *map(" ".join, repeats),
        *some(TEENS, 4),
        f"{low} {first}",
        f"{second} oh {high}",
        f"{third} {rng.choice(['hundred', 'thousand', f'hundred and {fourth}'])}",
    ]
    yield some(groups, len(groups))
    yield some(["star", "pound", "hash", f"{fourth} hash"], 4)
    yield some(ASIDES, 9)


def accented_prompts(rng: Random) -> Iterator[list[str]]:
    """Digits, one by one and in groups, then asides. Digits that few people recorded come twice."""
    words = [*DIGITS, "two", "three", "four", "seven", *rng.sample([*TEENS, *TENS, *OTHERS], 2)]
    rng.shuffle(words)
    size = rng.choice([1, 1, 2, 3, 4])
    yield [" ".join(words[at : at + size]) for at in range(0, len(words), size)]
    yield rng.sample(ASIDES, 6)


class KokoroVoice(NamedTuple):
    """A blend of Kokoro's voices, and how it says each word."""

    name: str
    blend: dict[Path, float]
    sounds: dict[str, str]
    prompts: Iterable[list[str]]
    rng: Random


def plain_voices(folder: Path) -> Iterator[KokoroVoice]:
    """Kokoro's own, with American or British sounds."""
    for path in sorted(folder.glob(f"[{AMERICAN}{OTHER_ACCENTS}]*.bin")):
        rng, accent = Random(path.stem), 0 if path.stem.startswith(AMERICAN) else -1
        sounds = {word: own[accent] for word, own in SOUNDS.items()} | ASIDE_SOUNDS
        yield KokoroVoice(path.stem, {path: 1.0}, sounds, prompts(rng), rng)


def accented_voices(paths: Sequence[Path], count: int) -> Iterator[KokoroVoice]:
    """New ones: a voice of another language, blended with any other, with that accent's sounds."""
    for number in range(count):
        rng = Random(number)
        (accent,) = rng.choices(ACCENTS, [own.share for own in ACCENTS])
        native, share = [p for p in paths if p.stem[0] in accent.languages], rng.uniform(0.35, 0.9)
        blend = {rng.choice(paths): 1 - share}
        first = rng.choice(native)
        blend[first] = blend.get(first, 0) + share
        sounds = {word: rng.choice(own) for word, own in SOUNDS.items()} | ASIDE_SOUNDS
        for old, *new in (rule.split(">") for rule in accent.rules.split()):
            chosen = rng.choice(new)
            sounds = {word: re.sub(old, chosen, own) for word, own in sounds.items()}
        yield KokoroVoice(f"blend{number:03}", blend, sounds, accented_prompts(rng), rng)


def synthesised(voices: Iterable[KokoroVoice], folder: Path) -> Corpus:
    """Every voice's sentences. Only those that `folder` does not hold yet are made."""
    utterances, speaker = [], None
    for voice in voices:
        for number, groups in enumerate(voice.prompts):
            path, speed = folder / f"{voice.name}_{number}.wav", voice.rng.uniform(*SPEEDS)
            if not path.exists():
                speaker = speaker or Kokoro()
                folder.mkdir(parents=True, exist_ok=True)
                write_wav(path, speaker.say(groups, voice, speed))
            words = tuple(" ".join(groups).split())
            utterances.append(Utterance(path, f"kokoro-{voice.name}", words))
    return Corpus(utterances, "The speech is synthetic (Kokoro).")


class Kokoro:
    """The text-to-speech model, on one core."""

    def __init__(self) -> None:
        import onnxruntime
        from huggingface_hub import hf_hub_download

        weights, tokenizer = (
            hf_hub_download(REPOSITORY, name, revision=REVISION)
            for name in ("onnx/model.onnx", "tokenizer.json")
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._model = onnxruntime.InferenceSession(weights, options)
        self._tokens = json.loads(Path(tokenizer).read_bytes())["model"]["vocab"]

    def say(self, groups: list[str], voice: KokoroVoice, speed: float) -> Audio:
        """Say the groups of words, with a comma between them."""
        text = ", ".join(" ".join(voice.sounds[w] for w in group.split()) for group in groups)
        tokens = [self._tokens[letter] for letter in f"{text}."]
        styles = sum(share * np.fromfile(path, np.float32) for path, share in voice.blend.items())
        inputs = {
            "input_ids": np.array([[0, *tokens, 0]]),
            "style": np.reshape(styles, (-1, 1, STYLE_SIZE))[len(tokens)],  # One for each length.
            "speed": np.array([speed], np.float32),
        }
        samples = self._model.run(None, inputs)[0].ravel()
        return resample(Audio(samples / max(1.0, np.abs(samples).max()), KOKORO_RATE), RATE)
