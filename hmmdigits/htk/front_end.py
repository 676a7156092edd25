"""Front-end settings in HTK's terms, and the changes of kind that HTK makes on loading."""

import logging
from typing import Annotated

import msgspec
from msgspec import Meta

from hmmdigits.audio.ticks import TICKS
from hmmdigits.base.errors import InputError
from hmmdigits.features.htk_conversion import TICKS_A_MS, as_kind, kind_of, qualified
from hmmdigits.features.htk_kinds import Kind
from hmmdigits.features.settings import FrontEnd
from hmmdigits.htk.config import Config
from hmmdigits.htk.feature_file import FeatureFile

_WINDOWS = ("DELTAWINDOW", "ACCWINDOW", "THIRDWINDOW")
# Each field's key, and HTK's default.
_KEYS: dict[str, tuple[str, float]] = {
    "window_ms": ("WINDOWSIZE", 256_000.0),
    "shift_ms": ("TARGETRATE", 100_000.0),
    "remove_offset": ("ZMEANSOURCE", False),
    "preemphasis": ("PREEMCOEF", 0.97),
    "hamming": ("USEHAMMING", True),
    "power": ("USEPOWER", False),
    "filters": ("NUMCHANS", 20),
    "low_hz": ("LOFREQ", -1.0),
    "high_hz": ("HIFREQ", -1.0),
    "coefficients": ("NUMCEPS", 12),
    "lpc_order": ("LPCORDER", 12),
    "lifter": ("CEPLIFTER", 22),
    "raw_energy": ("RAWENERGY", True),
    "normalise_energy": ("ENORMALISE", True),
    "energy_scale": ("ESCALE", 0.1),
    "energy_floor_db": ("SILFLOOR", 50.0),
    "delta_window": ("DELTAWINDOW", 2),
}
# Keys that would change the features, and the one value of each that is supported.
_FIXED_ON_LOAD: dict[str, float | str] = {
    **dict.fromkeys(("SIMPLEDIFFS", "V1COMPAT"), False),
    **dict.fromkeys(("CMEANDIR", "VARSCALEDIR", "VARSCALEFN", "MATTRANFN"), ""),
}
_FIXED: dict[str, float | str] = _FIXED_ON_LOAD | {
    "DOUBLEFFT": False,
    "STEREOMODE": "",
    "WARPFREQ": 1.0,
}
_SCALE_KEYS = {  # Each further field's key, and its default.
    "plp_power": ("COMPRESSFACT", FrontEnd().plp_power),
    "cepstral_scale": ("CEPSCALE", 1.0),
}

_log = logging.getLogger(__name__)


class _ScaledFrontEnd(FrontEnd, frozen=True, kw_only=True):
    """With the two settings that HTK's programs follow, but a model file cannot hold."""

    plp_power: Annotated[float, Meta(gt=0, le=1)] = FrontEnd().plp_power
    cepstral_scale: Annotated[float, Meta(gt=0, le=1000)] = 1.0  # Configs have 1 or 10.


def _value(config: Config, key: str, default: float | str) -> float | str:
    if isinstance(default, str):
        return config.text(key, default)
    if isinstance(default, bool):
        return config.flag(key, default)
    return config.count(key, default) if isinstance(default, int) else config.number(key, default)


def _refuse_unsupported(config: Config, kind: Kind, fixed: dict[str, float | str]) -> None:
    for key, supported in fixed.items():
        if _value(config, key, supported) != supported:
            raise config.fault(key, "is not supported.", "Make these features with HTK's HCopy.")
    windows = _WINDOWS[: kind.deltas]
    if len({config.count(key, 2) for key in windows}) > 1:
        key = next(key for key in windows if key in config)
        raise config.fault(key, "is not supported alone.", f"Make {' and '.join(windows)} equal.")
    if "V" in kind or not kind.qualifiers >= set("DAT"[: kind.deltas]):
        raise InputError(f"the kind {kind} is not supported.", "Drop _V; _A needs _D, _T needs _A.")


def target_kind(config: Config) -> Kind | None:
    """The config's TARGETKIND, if it names one."""
    if config.text("TARGETKIND", "ANON") == "ANON":
        return None
    try:
        return Kind.parse(config.text("TARGETKIND"))
    except InputError as error:
        raise config.fault("TARGETKIND", "is not a parameter kind.", error.remedy) from error


def source_rate(config: Config) -> int | None:
    """SOURCERATE in hertz. Rounding down keeps the whole period that HTK places filters by."""
    period = config.number("SOURCERATE", 0.0)
    return int(TICKS / max(period, 1) + 1e-3) if period > 0 else None  # 1e-3: for a rounded period.


def front_end_of(config: Config, kind: Kind, rate: int, scaled: bool = False) -> FrontEnd:
    """The settings that make features of this kind from audio at this rate, as HCopy would.

    Only `scaled` ones, which no model may keep, follow COMPRESSFACT and CEPSCALE.
    """
    if kind.base not in ("MFCC", "PLP", "FBANK") or (kind.base == "FBANK" and "0" in kind):
        problem = f"{kind} features cannot be made from audio."
        raise InputError(problem, "MFCC, PLP and FBANK (without _0) are supported.")
    _refuse_unsupported(config, kind, _FIXED if scaled else _FIXED | dict(_SCALE_KEYS.values()))
    for key, off in (("ADDDITHER", 0.0), ("USESILDET", False)):
        if _value(config, key, off):
            _log.warning("%s", config.fault(key, "is ignored: the audio is used as it is."))
    fields: dict[str, object] = {"kind": kind.base.lower(), "rate": rate, "whole_samples": True}
    for name, (key, default) in (_KEYS | _SCALE_KEYS if scaled else _KEYS).items():
        value = _value(config, key, default)
        assert not isinstance(value, str)
        if not (name.endswith("_hz") and value < 0):
            fields[name] = value / TICKS_A_MS if name.endswith("_ms") else value
    front_end = _checked(fields | qualified(kind), config, _ScaledFrontEnd if scaled else FrontEnd)
    if kind.base == "PLP" and front_end.lpc_order > front_end.filters:
        key = "LPCORDER" if "LPCORDER" in config else "NUMCHANS"
        raise config.fault(key, "cannot be used.", "LPCORDER must be at most NUMCHANS.")
    return front_end


def _checked(
    fields: dict[str, object], config: Config, form: type[FrontEnd] = FrontEnd
) -> FrontEnd:
    try:
        return msgspec.convert(fields, form)
    except msgspec.ValidationError as error:
        for name, (key, _) in (_KEYS | _SCALE_KEYS).items():
            if f"`$.{name}`" in str(error) and key in config:
                remedy = "Times are in units of 100 ns." if name.endswith("_ms") else "Correct it."
                raise config.fault(key, "is out of range.", remedy) from error
        path = next((setting.path for setting in config.values()), None)
        raise InputError(f"these settings cannot be used: {error}.", path=path) from error


def config_of(front_end: FrontEnd) -> dict[str, object]:
    """The settings that make HTK compute the same features from WAV files at the same rate.

    If the features came from files, only their kind is known, and the deltas that were added.
    """
    windows = dict.fromkeys(_WINDOWS, front_end.delta_window)
    if not front_end.from_audio:
        return {"TARGETKIND": kind_of(front_end), **windows}
    values: dict[str, object] = {"SOURCEFORMAT": "WAV", "TARGETKIND": kind_of(front_end)}
    for name, (key, _) in _KEYS.items():
        if (value := getattr(front_end, name)) is not None:
            values[key] = value * TICKS_A_MS if name.endswith("_ms") else value
    return values | windows | {"SOURCERATE": TICKS / front_end.rate}


def converted(features: FeatureFile, kind: Kind, config: Config) -> FeatureFile:
    """Stored features as another kind, with the delta window of a config."""
    if features.kind == kind.minus("CK"):
        return features
    _refuse_unsupported(config, kind, _FIXED_ON_LOAD)
    window: dict[str, object] = {"delta_window": config.count("DELTAWINDOW", 2)}
    return as_kind(features, kind, _checked(window, config).delta_window)
