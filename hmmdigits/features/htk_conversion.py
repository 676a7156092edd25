"""Stored HTK features in place of a front end's, and the changes of kind made on loading."""

import msgspec
import numpy as np

from hmmdigits.audio.ticks import TICKS
from hmmdigits.base.errors import InputError
from hmmdigits.features.htk_kinds import Kind
from hmmdigits.features.htk_reader import FeatureFile
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.vectors import complete

TICKS_A_MS = TICKS // 1000


def qualified(kind: Kind) -> dict[str, object]:
    """The fields of a front end that a kind's qualifiers set."""
    flags = {"c0": "0" in kind, "energy": "E" in kind, "drop_energy": "N" in kind}
    return {"deltas": kind.deltas, "subtract_mean": float("Z" in kind), **flags}


def _front_end(fields: dict[str, object]) -> FrontEnd:
    try:
        return msgspec.convert(fields, FrontEnd)
    except msgspec.ValidationError as error:
        raise InputError(f"these features cannot be used: {error}.") from error


def kind_of(front_end: FrontEnd) -> Kind:
    """HTK's name for a front end's vectors."""
    if front_end.sturdy or front_end.kind == "lsf" or front_end.subtract_mean not in (0, 1):
        raise InputError("this model's features are not HTK's.", "Train with --recipe paper.")
    flags = {
        "0": front_end.c0 and front_end.kind != "fbank",
        "E": front_end.energy,
        "N": front_end.drop_energy,
        "Z": front_end.subtract_mean > 0,
    }
    letters = "".join(letter for letter, on in flags.items() if on) + "DAT"[: front_end.deltas]
    return Kind(front_end.kind.upper()).plus(letters)


def as_kind(features: FeatureFile, kind: Kind, delta_window: int) -> FeatureFile:
    """Stored features as another kind: columns dropped, the mean taken away, deltas added."""
    stored, kind = features.kind, kind.minus("CK")
    if stored == kind:
        return features
    size, rest = divmod(features.frames.shape[1], 1 + stored.deltas)
    extras = [letter for letter in "0E" if letter in stored]
    lacking = any(letter in kind and letter not in stored for letter in "0E")
    lost = "N" in stored or ("Z" in stored and "Z" not in kind)
    if stored.base != kind.base or lacking or lost or rest or size <= len(extras):
        problem = f"{stored} features cannot be turned into {kind}."
        raise InputError(problem, f"Make them again with TARGETKIND = {kind}.")
    first = size - len(extras)
    columns = [*range(first), *(first + n for n, letter in enumerate(extras) if letter in kind)]
    front_end = _front_end(qualified(kind) | {"delta_window": delta_window})
    statics = features.frames[:, columns]
    if not len(statics):
        width = len(columns) * (1 + kind.deltas) - front_end.drop_energy
        return FeatureFile(np.zeros((0, width), np.float32), features.period, kind)
    frames = complete(front_end, statics, np.array([len(statics)]))
    for order in range(1, min(stored.deltas, kind.deltas) + 1):  # Stored deltas are kept.
        at = order * len(columns) - front_end.drop_energy
        frames[:, at : at + len(columns)] = features.frames[:, order * size :][:, columns]
    return FeatureFile(frames, features.period, kind)


def front_end_for(features: FeatureFile, deltas: int) -> FrontEnd:
    """What a header tells of its vectors, with at least so many orders of deltas."""
    kind = features.kind
    size = features.frames.shape[1] // (1 + kind.deltas) - sum(letter in kind for letter in "0E")
    if kind.base not in ("MFCC", "PLP", "FBANK"):
        raise InputError(f"{kind} features cannot be trained on.", "Use MFCC, PLP or FBANK.")
    fields = {"kind": kind.base.lower(), "shift_ms": features.period / TICKS_A_MS}
    fields |= {"filters": size, "coefficients": size, "from_audio": False, **qualified(kind)}
    return _front_end(fields | {"deltas": max(deltas, kind.deltas)})


def stored_vectors(features: FeatureFile, front_end: FrontEnd) -> np.ndarray:
    """Stored features in place of a front end's, if all that their header tells agrees with it."""
    kind = kind_of(front_end)
    frames = as_kind(features, kind, front_end.delta_window).frames
    found = frames.shape[1], features.period / TICKS_A_MS
    if found != (front_end.dimension, round(front_end.shift_ms, 4)):
        raise InputError(
            f"it has {found[0]} values every {found[1]:g} ms, but the model has "
            f"{front_end.dimension} every {front_end.shift_ms:g} ms.",
            f"Give the audio, or make {kind} features like the model's.",
        )
    return frames
