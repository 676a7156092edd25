"""An HTK script list, of audio or feature files, with an MLF or a prompts file as a corpus."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hmmdigits.audio.finding import audio_files
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import read_text
from hmmdigits.base.messages import itemised
from hmmdigits.corpus.folder import with_speakers
from hmmdigits.corpus.paths import (
    NearestName,
    file_names,
    list_locator,
    missing_files_error,
)
from hmmdigits.corpus.pattern import Pattern
from hmmdigits.corpus.transcripts import LIKE_LABELS, look_up
from hmmdigits.corpus.utterance import UNKNOWN_SPEAKER, CorpusReading, Transcript, Utterance
from hmmdigits.htk.patterns import base_name, without_extension
from hmmdigits.htk.script import read_script
from hmmdigits.language.spelling import fold

_SCRIPT_LINES = 100  # Enough to tell a list from prose.
_ENDS_AS_A_FILE = re.compile(r"""\.[A-Za-z]\w{1,4}["']?(\[\d+,\d+\])?$""")


def is_script(path: Path, encoding: str | None) -> bool:
    """Whether most lines of a file end in a file's name."""
    lines = [
        line
        for line in map(str.strip, read_text(path, encoding).split("\n")[:_SCRIPT_LINES])
        if line
    ]
    return 2 * sum(bool(_ENDS_AS_A_FILE.search(line)) for line in lines) > len(lines)


def read_project(
    source: Path, labels: Path | None, pattern: str | None, encoding: str | None, check: bool
) -> CorpusReading:
    """Read a script list or a folder, with the words from `labels` or a file beside the list."""
    if source.is_dir():
        names = sorted(audio_files(source), key=_as_recorded)
        files = list(map(Path, names))
    else:
        names, files = _listed(source, encoding, check)
    if not files:
        return CorpusReading([])
    labels = labels or _labels_beside(source, names, encoding)
    found, entries = look_up(labels, names, encoding)
    lacking = [name for name, words in zip(names, found, strict=True) if words is None]
    if lacking and check:
        nearest = NearestName(set(entries).difference(map(base_name, names)))
        items = itemised((f"{name}  {nearest(base_name(name))}" for name in lacking), len(lacking))
        problem = f"it has no words for {len(lacking):,} of the files in {source}:\n{items}"
        raise InputError(problem, "Add their words, or leave them out.", labels)
    rows = zip(files, found, strict=True)
    utterances = [Utterance(file, UNKNOWN_SPEAKER, words or ()) for file, words in rows]
    reading = CorpusReading(utterances, f"Words are from {labels}.")
    return with_speakers(
        reading, Pattern(pattern) if pattern else None, source if source.is_dir() else None
    )


def _as_recorded(file: str) -> list[str | int]:
    """Sorts Recording, Recording 2, Recording 10 in that order."""
    parts = re.split(r"(\d{1,18})", without_extension(file))
    return [int(part) if n % 2 else part for n, part in enumerate(parts)]


def _listed(script: Path, encoding: str | None, check: bool) -> tuple[list[str], list[Path]]:
    """Return the names that labels go by, and the files: of two columns, the first found."""
    locator = list_locator(script)
    rows, files = read_script(script, encoding), []
    for row in rows:
        if row.frames:
            problem = "a range of frames, as in a.mfc[0,99], is not supported in a corpus."
            raise InputError(problem, "Use a manifest with start and end.", script, row.line)
        file = locator.find(row.source) or (locator.find(row.target) if row.target else None)
        files.append(file or locator.locate(row.source, row.line))
    if locator.missing and check:
        raise missing_files_error(script, locator.missing, files)
    return [row.name for row in rows], files


def _labels_beside(script: Path, names: Sequence[str], encoding: str | None) -> Path:
    """The MLF or prompts file beside a script that covers it; of several, only if they agree."""
    beside = (script.with_name(name) for name in sorted(file_names(script.parent)))
    candidates = [path for path in beside if LIKE_LABELS.search(path.name) and path != script]
    if len(candidates) == 1:
        return candidates[0]  # What it lacks is then listed.
    covering: dict[tuple[Transcript, ...], Path] = {}
    for path in candidates:
        with suppress(InputError):
            found, _ = look_up(path, names, encoding)
            if None not in found:
                covering.setdefault(tuple(tuple(map(fold, words or ())) for words in found), path)
    if len(covering) == 1:
        return next(iter(covering.values()))
    if covering:
        problem = f"{' and '.join(path.name for path in covering.values())} give different words."
    else:
        problem = "no MLF or prompts file beside it has the words of all its files."
    raise InputError(problem, "Name the one that holds the words with --labels.", script)
