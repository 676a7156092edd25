"""The openly licensed speech and noise that the shipped network learns from.

hmmdigits/models/NETWORK.md credits them, and docs/pretraining.md says where each goes.
"""

import csv
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import soundfile

from hmmdigits.training.pretraining.stages import Listed

SHARED = Path("/usr/share")  # Where Debian's packages put their sounds.
# Every recording of these voices is kept for testing: three sixteenths of Speech Commands.
RESERVED_COMMAND_SPEAKERS = ("0", "1", "2")
# These noises are kept for testing.
RESERVED_NOISES = (
    *("1-30226-", "1-59513-", "1-187207-", "1-211527-", "1-42139-", "1-48413-"),
    *("boiler", "washing_machine", "macroform-cold_day", "reno_project-system"),
)
# The network never trains on these words, nor on one in ten of the sentences' speakers. They stand
# in for a user's language and for strangers when confidence is fitted.
HELD_OUT_WORDS = {
    "ar": "zero one two three four five six seven eight nine ok undo",
    "en": "two three four six seven nine bed bird cat dog happy house marvin sheila tree wow",
}
ARABIC_TAKES = 6  # Of ten; more of the same words by the same people add little.
COMMAND_TAKES = 300  # Of each word.
PROMPT_VOICES = ("en_US_f_Allison", "es_MX_f_Allison", "fr_CA_f_June", "it_IT_m_Carlo", "ru_RU_f_*")
NOT_SPEECH = ("beep", "2tone", "monkeys", "silence")
# Voices that bring more languages: files, what names a voice (its language first), and a weight.
# With these weights they are over half of what is drawn. Debian's are all from games.
DEBIAN_VOICES = (
    ("tuxpaint/stamps/**/*_desc_*.ogg", r"_desc_(\w+)", 1.5),
    ("klettres/*/*/*.ogg", r"klettres/(\w+)", 1.5),
    ("ktuberling/sounds/*/*.*", r"sounds/([a-z]+)", 1.5),
    ("games/fillets-ng/sound/*/[cn][sl]/*.ogg", r".*/(cs|nl)/(?:[^-]*-([mv])-)?", 1.0),
    ("gcin-voice/ogg/*/*.ogg", r"(\d)\.ogg", 0.7),
)
CHECKOUT_VOICES = (
    ("GCompris-voices/*/**/*.ogg", r"voices/(\w+)/(words|intro)?", 1.1),
    ("artikulate-data/courses/basic/*/*.ogg", r"basic/(\w+)", 1.2),
    ("audio-cmn/96k/hsk/*.mp3", r"(cmn)", 0.4),
    ("dataset-voice-kerstin/verified/*.flac", r"verified/(de)", 0.6),
)
# Those of the corpora that test a new language. Urdu's digits are Hindi's.
UNHEARD_LANGUAGES = ("gu", "hi", "pl", "uk", "ur")


def matching(folder: Path, pattern: str) -> list[Path]:
    """The files, in order. There must be some."""
    if not (paths := sorted(folder.glob(pattern))):
        raise FileNotFoundError(f"{folder / pattern} matches nothing; see docs/pretraining.md.")
    return paths


def command_takes(checkouts: Path) -> list[tuple[Path, str, str]]:
    """Two parts of Speech Commands, which overlap: each file, speaker and word, by take."""
    paths = matching(checkouts, "isolated-speech-commands/recipe/audio/*/*.wav")
    paths += matching(checkouts, "PICO-tinyML-benchmark/MLTK_keyworkSpotting/dataset/*/*nohash*")
    takes = {}
    for path in paths:
        *named, speaker, _, take = path.name.partition(".")[0].split("_")
        takes[int(take), speaker, named[0] if named else path.parent.name] = path
    return [(path, speaker, word) for (_, speaker, word), path in sorted(takes.items())]


def commands(checkouts: Path) -> Iterator[Listed]:
    """Those of Speech Commands that may be learned from."""
    counts = Counter[str]()
    for path, speaker, word in command_takes(checkouts):
        if not speaker.startswith(RESERVED_COMMAND_SPEAKERS) and counts[word] < COMMAND_TAKES:
            counts[word] += 1
            yield Listed(path, f"commands/{speaker}", f"en/{word}")


def is_held_out(speaker: str, word: str) -> bool:
    language, _, name = word.partition("/")
    if word:
        return name in HELD_OUT_WORDS[language].split()
    has_many_voices = not speaker.startswith(("asterisk", "voice", "crowd"))
    return has_many_voices and zlib.crc32(speaker.encode()) % 10 == 0


def speech(checkouts: Path, data: Path, asterisk: Path) -> list[Listed]:
    """Single words first, then sentences. What is held out has no weight."""
    listed = _speech(checkouts, data, asterisk)
    return [r._replace(weight=0.0) if is_held_out(r.speaker, r.word) else r for r in listed]


def _speech(checkouts: Path, data: Path, asterisk: Path) -> Iterator[Listed]:
    yield from commands(checkouts)
    for path in matching(checkouts, "arabic-speech-commands-dataset/dataset/*/*.wav"):
        speaker, _, take = path.stem.split("_")
        if int(take) <= ARABIC_TAKES:
            yield Listed(path, f"arabic/{speaker}", f"ar/{path.parent.name}")
    reserved = (data / "corpora/lists/speechocean-reserved.txt").read_text().split()
    for path in matching(checkouts, "speechocean762/WAVE/*/*.WAV"):
        if path.parent.name not in reserved:
            yield Listed(path, f"speechocean/{path.parent.name}", weight=0.8)
    for path in matching(checkouts, "Resemblyzer/audio_data/librispeech_train-clean-100/*.flac"):
        yield Listed(path, f"librispeech/{path.stem.partition('-')[0]}", weight=2.0)
    with (data / "corpora/an4/train.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            yield Listed(data / "corpora/an4" / row["path"], f"an4/{row['speaker']}", weight=1.5)
    for voice in PROMPT_VOICES:
        for path in matching(asterisk, f"sounds/{voice}/**/*.g722"):
            is_speech = not any(name in f"{path.parent.name}/{path.name}" for name in NOT_SPEECH)
            if is_speech and path.stat().st_size:  # The Russian "is" is an empty file.
                yield Listed(path, f"asterisk/{voice}", weight=0.8)
    # These two name no speakers.
    for path in matching(checkouts, "wake-word-benchmark/audio/*/*.wav"):
        yield Listed(path, "crowd/words", f"en/{path.parent.name}")
    for path in matching(checkouts, "speech-to-intent-benchmark/data/speech/clean/*.wav"):
        yield Listed(path, "crowd/orders", weight=1.5)
    rows = [(SHARED, *row) for row in DEBIAN_VOICES] + [(checkouts, *r) for r in CHECKOUT_VOICES]
    for number, (home, pattern, naming, weight) in enumerate(rows):
        for path in matching(home, pattern):
            named = re.search(naming, path.relative_to(home).as_posix()).groups("")
            if named[0] not in UNHEARD_LANGUAGES and soundfile.info(path).frames:  # Two are empty.
                yield Listed(path, "/".join([f"voice{number}", *named]), weight=weight)


def music(asterisk: Path) -> list[Path]:
    """That of which a prior keeps excerpts for fine-tuning."""
    paths = matching(SHARED / "games/singularity/music", "*.ogg")
    paths += matching(asterisk, "moh/*.wav")
    return [path for path in paths if not path.name.startswith(RESERVED_NOISES)]


@cache
def unheard_music() -> list[Path]:
    """For the calibrations. The music that a network has trained on would be too easy to refuse."""
    return matching(SHARED / "hyperrogue/music", "*.ogg")


def noises(checkouts: Path, asterisk: Path) -> list[Path]:
    """Animals, weather, machines, rooms and music."""
    paths = matching(checkouts, "ESC-10/*/*.ogg") + matching(asterisk, "moh/*.wav")
    paths += matching(checkouts, "arabic-speech-commands-dataset/background_noise/*.wav")
    paths += matching(checkouts, "PICO-tinyML-benchmark/*/dataset/_silence_/*.wav")[::8]
    return [path for path in paths if not path.name.startswith(RESERVED_NOISES)]
