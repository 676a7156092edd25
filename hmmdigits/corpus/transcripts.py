"""The words of recordings, from an MLF, a prompts file, or a label or text file each."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from hmmdigits.base.errors import InputError
from hmmdigits.base.files import read_text
from hmmdigits.base.messages import warn_of
from hmmdigits.corpus.utterance import Transcript
from hmmdigits.htk.labels import Labelling, read_labels
from hmmdigits.htk.mlf import Mlf, Redirect, is_mlf, parse_mlf
from hmmdigits.htk.patterns import base_name
from hmmdigits.htk.prompts import Prompt, read_prompts
from hmmdigits.language.spelling import MARKERS, fold

# The name of an MLF or a prompts file: words.mlf, mlf.txt, trainprompts, prompts.txt.
LIKE_LABELS = re.compile(r"\.mlf$|(mlf|prompt)[^.]*(\.txt)?$", re.IGNORECASE)

_EMPTY = "These label files are empty, so their recordings count as having no words"
_LAST_NUMBER = re.compile(r"(?<!\d)(\d{1,9})\)?$")


def label_file_words(path: Path, encoding: str | None) -> Transcript:
    """Read one recording's `.lab` file."""
    labels = read_labels(path, encoding)[0]
    warn_of(_EMPTY, [path] * (not labels))
    return _labelled(labels)


def look_up(
    path: Path, names: Sequence[str], encoding: str | None
) -> tuple[list[Transcript | None], list[str]]:
    """Find each named file's words in an MLF, a prompts file or a folder of `.lab` files.

    Also list the names of its entries.
    """
    if path.is_dir():
        return _in_mlf(Mlf((), path, [Redirect("*", path, True, encoding)]), names)
    if is_mlf(text := read_text(path, encoding)):
        return _in_mlf(parse_mlf(text, path, encoding), names)
    bases = [base_name(name) for name in names]
    prompts = read_prompts(path, encoding, set(bases))
    if prompts and prompts[0].name is None:
        return _unnamed(prompts, bases, path), []
    by_name: dict[str, Prompt] = {}
    for prompt in prompts:
        if (first := by_name.setdefault(prompt.name or "", prompt)).words != prompt.words:
            problem = f"{prompt.name} has other words on line {first.line}."
            raise InputError(problem, "Remove one, or use a manifest.", path, prompt.line)
    chosen = (by_name.get(base) or by_name.get(str(_number(base))) for base in bases)
    found = [None if prompt is None else spoken_words(prompt.words) for prompt in chosen]
    return found, list(by_name)


def _in_mlf(mlf: Mlf, names: Sequence[str]) -> tuple[list[Transcript | None], list[str]]:
    entries = list(map(mlf.find, names))
    warn_of(_EMPTY, (e.pattern for e in entries if e and e.path != mlf.path and not e.labels))
    found = [None if entry is None else _labelled(entry.labels) for entry in entries]
    return found, [base_name(entry.name) for entry in mlf]


def _unnamed(prompts: list[Prompt], bases: list[str], path: Path) -> list[Transcript | None]:
    """Pair bare sentences with files: by the files' numbers if those count the lines."""
    # Recorders leave the first of a series unnumbered: Recording, Recording (2) and so on.
    numbers = [1 if (number := _number(base)) is None else number for base in bases]
    order = next(
        (
            [number - first for number in numbers]
            for first in (1, 0)
            if set(numbers) == set(range(first, first + len(prompts)))
        ),
        list(range(len(bases))),
    )
    if max(order) + 1 != len(prompts):
        raise InputError(
            f"its {len(prompts):,} sentences do not pair up with the {len(bases):,} recordings.",
            "Start each line with its recording's name.",
            path,
        )
    return [spoken_words(prompts[index].words) for index in order]


def _number(base: str) -> int | None:
    return int(match[1]) if (match := _LAST_NUMBER.search(base)) else None


def _labelled(labels: Labelling) -> Transcript:
    """An alignment of phones has its words in the last column."""
    words = [label.more[-1][0] for label in labels if label.more]
    return spoken_words(words or (label.name for label in labels))


def spoken_words(words: Iterable[str]) -> Transcript:
    """The words without the markers of silence and of a sentence's edges."""
    return tuple(word for word in words if fold(word) not in MARKERS)
