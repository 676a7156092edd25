"""Finding and reading Whisper's weights: in a folder, in the hub's cache, or on the hub."""

import logging
import os
import re
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np

from hmmdigits.base.errors import InputError, require
from hmmdigits.features.whisper import HEAD, Whisper, shapes

VARIABLE = "HMMDIGITS_WHISPER"
DEFAULT = "openai/whisper-base"

# The commits that the shipped files were made from, so that a new upload changes nothing.
_REVISIONS = {
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
}
_FILE = "model.safetensors"
_PREFIX = "model.encoder."
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_ANSWER_SECONDS = 5  # Long for a hub that can be reached, and short to wait for one that cannot.

_log = logging.getLogger(__name__)
_lock = threading.Lock()  # Threads that start together share one download and one copy.


def load_whisper(source: str, blocks: int, checksum: str | None = None) -> Whisper:
    """The first `blocks`, from $HMMDIGITS_WHISPER if it is set, else a folder or a hub name."""
    named, remedy = os.environ.get(VARIABLE), _remedy(source if source in _REVISIONS else DEFAULT)
    with _lock:
        path, whisper = _load(named or source, bool(named), blocks, remedy)
    if checksum not in (None, whisper.checksum):
        problem = f"these are not the weights that the model was trained with ({source})."
        raise InputError(problem, f"Set ${VARIABLE} to a folder with those, or train again.", path)
    return whisper


def lasting_name(source: str) -> str:
    """How a model should remember `source`: a folder is made absolute."""
    path = Path(source).expanduser()
    return str(path.resolve()) if path.exists() else source


@lru_cache(maxsize=4)
def _load(source: str, local: bool, blocks: int, remedy: str) -> tuple[Path, Whisper]:
    path = Path(source).expanduser()
    if not (local or path.exists()) and _HUB_NAME.fullmatch(source):
        path = _from_hub(source)
    elif path.is_dir():
        path /= _FILE
    if not path.is_file():
        raise InputError("Whisper's weights are not there.", remedy, path)
    return path, _read(path, blocks, remedy)


def _remedy(name: str) -> str:
    url = f"https://huggingface.co/{name}/resolve/{_REVISIONS.get(name, 'main')}/{_FILE}"
    return (
        f"Save {url} in a folder and set ${VARIABLE} "
        f"to that folder. The default recipe needs no download."
    )


def _from_hub(name: str) -> Path:
    hub, pinned = require("huggingface_hub", "neural"), {"revision": _REVISIONS.get(name)}
    try:
        if isinstance(cached := hub.try_to_load_from_cache(name, _FILE, **pinned), str):
            return Path(cached)
        # Asked first because the download itself retries for a long time when there is no network.
        url = hub.hf_hub_url(name, _FILE, **pinned)
        size = hub.get_hf_file_metadata(url, timeout=_ANSWER_SECONDS).size
        _log.info("Downloading %s (%.0f MB), once", name, (size or 0) / 1e6)
        return Path(hub.hf_hub_download(name, _FILE, **pinned))
    except Exception as error:  # Its kinds depend on the HTTP library under the hub's client.
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        problem = f"there is no copy of {name} here, and it cannot be downloaded ({reason})."
        raise InputError(problem, _remedy(name)) from error


def _read(path: Path, blocks: int, remedy: str) -> Whisper:
    safetensors = require("safetensors", "neural")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            (width,) = file.get_slice(_PREFIX + "conv1.bias").get_shape()
            wanted = shapes(width, blocks)
            tensors = {name: file.get_tensor(_PREFIX + name) for name in wanted}
        if width % HEAD or wanted != {name: tensor.shape for name, tensor in tensors.items()}:
            raise ValueError("the tensors have other shapes")
        if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
            raise ValueError("some numbers are not finite")
    except (safetensors.SafetensorError, OSError, TypeError, ValueError) as error:
        problem = f"this is cut off, or is not Whisper's weights ({error})."
        raise InputError(problem, remedy, path) from error
    return Whisper({name: t.astype(np.float32, copy=False) for name, t in tensors.items()})
