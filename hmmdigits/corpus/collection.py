"""A folder of recordings that grows: the one way in which rows are added to a manifest.

Writers take turns under a lock. Each first puts its recordings on disk, and then replaces the
manifest in one step, so a reader sees all of its rows or none. A writer that was killed leaves
only unlisted recordings, which the next try takes over.
"""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmmdigits.audio.finding import audio_files
from hmmdigits.audio.read import read_audio, write_wav
from hmmdigits.audio.sound import Audio, pcm16
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.corpus.manifest import (
    MANIFEST,
    extend_manifest,
    own_manifest,
    read_manifest,
    write_manifest,
)
from hmmdigits.corpus.utterance import Utterance

MAX_NAME_LETTERS = 40  # At four bytes a letter, still well under a file system's 255.

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9¹²³]", re.IGNORECASE)


class NewRecording(NamedTuple):
    """Audio to add. `name` is its path within the folder, without an extension."""

    name: str
    speaker: str
    words: tuple[str, ...]
    audio: Audio


def file_name(text: str) -> str:
    """A name for a file or folder that is never a path, and that Windows allows too."""
    name = "".join(
        letter if unicodedata.category(letter)[0] in "LMN" else "-"
        for letter in text[:MAX_NAME_LETTERS]
    )
    return f"{name}-" if not name or _WINDOWS_DEVICE.fullmatch(name) else name


class Collection:
    """A folder with a manifest, made if need be. Threads and programs may share one.

    A manifest hides whatever it does not list, so a new one starts with the recordings that are
    there. A folder that holds only `source`, the recording that is being cut up, counts as empty.
    """

    def __init__(self, folder: StrPath, source: StrPath | None = None) -> None:
        self.folder = Path(folder)
        with self._locked():
            found = own_manifest(self.folder)
            self.manifest = found or self.folder / MANIFEST
            if not found:
                write_manifest(self.manifest, self._unlisted(source))
            self._listed()

    def add(self, recordings: Iterable[NewRecording]) -> list[Utterance]:
        """Add all of these, or none. Adding the same again changes nothing."""
        with self._locked():
            return self._add(recordings, self._listed())

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock  # It is slow to load, and `segment` often saves nothing.

        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".manifest.lock"):  # The system frees it if we are killed.
                yield
        except OSError as error:
            problem = f"cannot write there: {error.strerror}."
            raise InputError(problem, "Choose another place.", self.folder) from error
        except UnicodeEncodeError as error:
            problem = "file names here cannot hold these letters."
            raise InputError(problem, "Use a UTF-8 locale.", self.folder) from error

    def _unlisted(self, source: StrPath | None) -> list[Utterance]:
        if all(source and Path(file).samefile(source) for file in audio_files(self.folder)):
            return []
        try:
            return list(Corpus.load(self.folder))
        except InputError as error:
            raise InputError(
                f"a new manifest would hide the recordings in it, and {error.problem}",
                f"Choose another folder, or first list them in {self.manifest}.",
                self.folder,
            ) from error

    def _listed(self) -> dict[Path, Utterance]:
        """The rows as they are now, since others may have added some. Sets `counts` and `paths`."""
        utterances = read_manifest(self.manifest, check=False)
        self.counts = Counter(utterance.speaker for utterance in utterances)
        self.paths = {utterance.path for utterance in utterances}
        return {utterance.path: utterance for utterance in utterances}

    def _add(
        self, recordings: Iterable[NewRecording], listed: dict[Path, Utterance]
    ) -> list[Utterance]:
        utterances, written = [], []
        try:
            for recording in recordings:
                utterances.append(utterance := self._place(recording, listed))
                if not utterance.path.exists():
                    written.append(utterance.path)
                    utterance.path.parent.mkdir(exist_ok=True)
                    write_wav(utterance.path, recording.audio)
            new = [utterance for utterance in utterances if utterance.path not in listed]
            extend_manifest(self.manifest, new)
        except (InputError, OSError):  # After an interrupt, the rows may be in place already.
            for path in written:
                path.unlink(missing_ok=True)
            raise
        self.counts.update(utterance.speaker for utterance in new)
        self.paths.update(utterance.path for utterance in new)
        return utterances

    def _place(self, recording: NewRecording, listed: dict[Path, Utterance]) -> Utterance:
        """Find a name that is free, or that an earlier try gave to this very recording."""
        for number in count(1):
            path = self.folder / f"{recording.name}{f'-{number}' * (number > 1)}.wav"
            wanted, row = Utterance(path, recording.speaker, recording.words), listed.get(path)
            usable = not os.path.lexists(path) or _holds(path, recording.audio)
            if usable and row in (None, wanted):
                break
            if row and (usable or row.speaker == wanted.speaker):
                raise InputError(
                    f"it is there already, as {row.text!r} said by {row.speaker}.",
                    f"Remove its row from {self.manifest.name}, rename the new recording, "
                    "or choose another folder.",
                    path,
                )
        return wanted


def _holds(path: Path, audio: Audio) -> bool:
    try:
        saved = read_audio(path)
    except InputError:
        return False
    return saved.rate == audio.rate and np.array_equal(pcm16(saved.samples), pcm16(audio.samples))
