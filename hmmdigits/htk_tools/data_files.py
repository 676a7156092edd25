"""What a data file is to HTK's tools: stored features, or audio to be coded as a config says."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from hmmdigits.audio.channels import ALL_CHANNELS
from hmmdigits.audio.read import probe, read_audio
from hmmdigits.audio.sound import Audio, checked_rate
from hmmdigits.base.errors import InputError, located
from hmmdigits.base.files import read_bytes
from hmmdigits.base.messages import plural
from hmmdigits.features.htk_kinds import Kind
from hmmdigits.features.htk_reader import (
    MAX_FILE_BYTES,
    FeatureFile,
    is_feature_file,
    read_features,
)
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import features
from hmmdigits.htk.config import Config
from hmmdigits.htk.error_numbers import htk_error
from hmmdigits.htk.front_end import converted, front_end_of, source_rate, target_kind
from hmmdigits.htk.labels import ticks
from hmmdigits.htk.script import ScriptLine

FORMAT_OPTION = {"-F": ("FORMAT", "Source format. Only NOHEAD matters: others show in the file.")}
SAME_RATE = 0.01  # People round SOURCERATE, as with 227 for 44.1 kHz.
_CHANNELS = {"": ALL_CHANNELS, "LEFT": 1, "RIGHT": 2}

_log = logging.getLogger(__name__)


def kind_for(of_models: Kind | None, config: Config) -> Kind:
    """The kind to load files as: that of the models, with which the config must agree."""
    of_config = target_kind(config)
    if of_config and of_models and of_config.minus("CK") != of_models:
        raise config.fault("TARGETKIND", f"does not fit the models, which are for {of_models}.")
    if not (kind := of_models or of_config):
        raise InputError("the models name no parameter kind.", "Give their macros file too.")
    return kind.minus("CK")


class Sources:
    """Loads files as features of one kind; with no kind, as they are stored."""

    def __init__(self, config: Config, kind: Kind | None) -> None:
        if (mode := config.text("STEREOMODE")) not in _CHANNELS:
            raise config.fault("STEREOMODE", "is not a channel.", "Write LEFT or RIGHT.")
        self._channel, self._kind = _CHANNELS[mode], kind
        self._config = config = Config({k: v for k, v in config.items() if k != "STEREOMODE"})
        self._rate = source_rate(config)
        self._headerless = config.text("SOURCEFORMAT") == "NOHEAD"
        self._front_ends: dict[int, FrontEnd] = {}
        self._warned = False

    def holds_features(self, line: ScriptLine) -> bool:
        """Whether a file holds features already."""
        return not self._headerless and is_feature_file(line.source)

    def audio(self, line: ScriptLine) -> Audio:
        """A file's samples. As in HTK, SOURCERATE overrides the rate in its header."""
        audio = (self._headerless_audio if self._headerless else self._mono)(line.source)
        rate = checked_rate(self._rate or audio.rate)
        if abs(rate / audio.rate - 1) > SAME_RATE and not self._warned:
            self._warned = True
            problem = f"says {rate} Hz, and overrides the {audio.rate} Hz of {line.source}."
            _log.warning("%s", self._config.fault("SOURCERATE", problem, "Is that meant?"))
        return Audio(_picked(audio.samples, line), rate)

    def features(self, line: ScriptLine, guess_rate: bool = True) -> FeatureFile:
        """A file's feature vectors. Without `guess_rate`, audio needs a TARGETRATE."""
        with located(line.source):
            if not self.holds_features(line):
                audio = self.audio(line)
                if not guess_rate and "TARGETRATE" not in self._config:
                    problem = "this is audio, and no config has a TARGETRATE to code it with."
                    remedy = "Give feature files, or the config that HCopy made them with."
                    raise htk_error(6371, problem, remedy)
                return self._coded(audio)
            stored = read_features(line.source)
            if line.frames:
                stored = replace(stored, frames=_picked(stored.frames, line))
            return converted(stored, self._kind or stored.kind, self._config)

    def fitting(self, line: ScriptLine, dimension: int) -> FeatureFile:
        """A file's feature vectors, which must have the models' dimension."""
        features = self.features(line, guess_rate=False)
        if (found := features.frames.shape[1]) != dimension:
            problem = f"its features have {found} dimensions, but the models have {dimension}."
            raise htk_error(7350, problem, "Make the config and the models agree.", line.source)
        return features

    def _coded(self, audio: Audio) -> FeatureFile:
        if self._kind is None:
            raise InputError(
                "this is audio, and no config names a TARGETKIND.", "Give one with -C."
            )
        if audio.rate not in self._front_ends:
            self._front_ends[audio.rate] = front_end_of(
                self._config, self._kind, audio.rate, scaled=True
            )
        front_end = self._front_ends[audio.rate]
        frames = features(front_end, audio)
        if not len(frames):
            raise InputError("the recording is shorter than one window.", "Leave it out.")
        return FeatureFile(frames, ticks(front_end.shift_ms / 1000), self._kind.minus("CK"))

    def _mono(self, path: str) -> Audio:
        is_picked = self._channel and probe(path).channels > 1
        return read_audio(path, channel=self._channel if is_picked else ALL_CHANNELS)

    def _headerless_audio(self, path: str) -> Audio:
        if self._rate is None:
            raise self._config.fault("SOURCEFORMAT", "needs a SOURCERATE.", "625 is 16 kHz.")
        data = read_bytes(Path(path), MAX_FILE_BYTES)
        if data[:4] == b"RIFF" and not self._warned:
            self._warned = True
            found = probe(path)
            problem = f"reads {path} as raw samples, but it is a WAV file"
            problem += f" ({found.rate} Hz, {plural(found.channels, 'channel')})."
            _log.warning("%s", self._config.fault("SOURCEFORMAT", problem, "Write WAV."))
        order = "<" if self._config.text("BYTEORDER", "VAX") == "VAX" else ">"
        samples = np.frombuffer(data, f"{order}i2", len(data) // 2)
        return Audio(samples / np.float32(32768), self._rate)


def _picked(rows: np.ndarray, line: ScriptLine) -> np.ndarray:
    if line.frames is None:
        return rows
    first, last = line.frames
    if not first <= last < len(rows):
        problem = f"[{first},{last}] is not within [0,{len(rows) - 1}]."
        raise InputError(problem, "Correct the script list.", line.source)
    return rows[first : last + 1]
