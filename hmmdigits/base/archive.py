"""Stored objects: a zip of one JSON document and the arrays that it names. Never a pickle."""

import io
import math
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
import numpy as np

from hmmdigits.base.errors import InputError, LimitError
from hmmdigits.base.files import StrPath, read_bytes, replacing
from hmmdigits.base.outputs import stored

T = TypeVar("T")

MAX_BYTES = 2**30  # Packed or unpacked: hundreds of times any model, and it fits in memory.
_DOCUMENT = "content.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError),
    *(LookupError, ValueError, TypeError, AttributeError),
)


class _Envelope(msgspec.Struct):
    format: str
    version: int
    content: msgspec.Raw


def save(path: StrPath, kind: str, version: int, content: object, mode: int = 0o666) -> None:
    """Replace a file with dataclasses, plain values and arrays. Equal content gives equal bytes."""
    members: dict[str, bytes] = {}

    def set_aside(array: np.ndarray) -> str:
        buffer, name = io.BytesIO(), f"{len(members)}.npy"
        np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
        members[name] = buffer.getvalue()
        return name

    with replacing(path, mode, stored(kind)) as file, zipfile.ZipFile(file, "w") as archive:
        body = msgspec.json.encode(content, enc_hook=set_aside, order="deterministic")
        document = msgspec.json.encode(_Envelope(f"hmmdigits {kind}", version, msgspec.Raw(body)))
        for name, data in {_DOCUMENT: document, **members}.items():
            archive.writestr(zipfile.ZipInfo(name), data)


def damaged(path: StrPath, kind: str, detail: object) -> InputError:
    """The error for a stored file that cannot be used."""
    problem = f"this {kind} file is cut off or damaged ({detail})."
    return InputError(problem, "Copy it again, or make it anew.", path)


@lru_cache(maxsize=64)  # Parsing is slow, and a model has many arrays of one shape.
def _header(data: bytes) -> tuple[tuple[int, ...], np.dtype]:
    file = io.BytesIO(data)
    np.lib.format.read_magic(file)
    try:
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(file)
    except tokenize.TokenError as error:  # From numpy's second try, for Python 2's files.
        raise ValueError("an array's header is garbled") from error
    if fortran or dtype.kind not in "biuf":
        raise ValueError("an array does not hold plain numbers")
    return shape, dtype


def _array(data: bytes) -> np.ndarray:
    start = 10 + int.from_bytes(data[8:10], "little")  # The magic, the header's length, the header.
    shape, dtype = _header(data[:start])
    # Unlike np.load, this cannot be made to allocate what a false header claims.
    return np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape).copy()


def load(
    path: StrPath,
    kind: str,
    version: int,
    expected: type[T],
    migrations: Mapping[int, Callable[[Any], Any]] | None = None,
) -> T:
    """Read what `save` wrote, checking it against the type's annotations.

    Each of `migrations` takes the plain content of one version, with its arrays, to the next.
    """
    data = read_bytes(path, MAX_BYTES)
    stranger = InputError(f"this is not a hmmdigits {kind} file.", "Check the path.", path)
    if not data.startswith(b"PK"):
        raise stranger if data else damaged(path, kind, "it is empty")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise LimitError(f"it unpacks to more than {MAX_BYTES:,} bytes.", path=path)
        if _DOCUMENT not in archive.namelist():
            raise stranger
        envelope = msgspec.json.decode(archive.read(_DOCUMENT), type=_Envelope)
        if envelope.format != f"hmmdigits {kind}":
            raise stranger
        if envelope.version > version:
            problem = f"this {kind} has format version {envelope.version}, newer than {version}."
            raise InputError(problem, "Upgrade hmmdigits.", path)
        unread = set(archive.namelist())

        def fetch(_: type, name: Any) -> np.ndarray:
            unread.remove(name)
            return _array(archive.read(name))

        def with_arrays(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: with_arrays(own) for key, own in value.items()}
            if isinstance(value, list):
                return [with_arrays(own) for own in value]
            return fetch(np.ndarray, value) if isinstance(value, str) and value in unread else value

        if envelope.version == version or not migrations:
            return msgspec.json.decode(envelope.content, type=expected, dec_hook=fetch)
        unread.remove(_DOCUMENT)
        content = with_arrays(msgspec.json.decode(envelope.content))
        for older in range(envelope.version, version):
            content = migrations[older](content)
        return msgspec.convert(content, expected)
    except (*_DAMAGE, msgspec.MsgspecError, OverflowError, RuntimeError, SyntaxError) as error:
        raise damaged(path, kind, error) from error
