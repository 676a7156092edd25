"""Reading text and replacing files, in the same way everywhere."""

import os
import stat
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hmmdigits.base.errors import InputError, LimitError
from hmmdigits.base.outputs import FileKind

MAX_TEXT_BYTES = 512 * 2**20  # Five million rows of a manifest, which take gigabytes once read.
_NAME_LETTERS = 50  # Of a name, kept in its temporary one: that must fit in 255 bytes too.

StrPath = str | os.PathLike[str]


def shipped(folder: str) -> Path:
    """Locate a folder of data in the package. A checkout has `grammars` and `lexicon` beside it."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def read_bytes(path: StrPath, limit: int) -> bytes:
    """Read a whole file of at most `limit` bytes."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path doubles a small file's cost)
            if os.fstat(file.fileno()).st_size <= limit:
                return file.readall()
        raise LimitError(f"the file is over the limit of {limit:,} bytes.", "Split it.", path)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}.", "Check the path.", path) from error


def read_text(path: StrPath, encoding: str | None = None, limit: int = MAX_TEXT_BYTES) -> str:
    """Read a text file (UTF-8 unless `encoding` is given) as NFC with "\\n" line ends."""
    data = read_bytes(path, limit)
    remedy = "Save it as UTF-8, or name its encoding with --encoding (utf-16, cp1252, ...)."
    try:
        text = data.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"this is not {encoding or 'UTF-8'} text.", remedy, path, line) from error
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{encoding!r} is not a text encoding.", remedy, path) from error
    if "\0" in text:
        raise InputError(f"this is not {encoding or 'UTF-8'} text.", remedy, path, 1)
    text = text.replace("\r\n", "\n")
    # A lone CR ends a line only where nothing else does; elsewhere it is stray white space.
    text = text.replace("\r", " " if "\n" in text.rstrip("\n") else "\n")
    return unicodedata.normalize("NFC", text.replace("\ufeff", ""))


def _unwritable(path: StrPath, reason: str | None) -> InputError:
    return InputError(f"cannot write it: {reason}.", "Choose another place.", path)


def _status(path: StrPath) -> os.stat_result | None:
    """What is at a path now, if anything is."""
    try:
        return Path(path).stat()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _standard_stream(status: os.stat_result) -> int | None:
    """The descriptor of standard output or error, if that is this file."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if status.st_ino and os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


def check_writable(path: StrPath, kind: FileKind | None = None) -> None:
    """Fail if `path` cannot be written, or holds something that is not of this `kind`.

    Every write checks this. A command also calls it before long work, so that none is wasted.
    """
    try:
        status, target = _status(path), Path(os.path.realpath(path))
        if status and stat.S_ISDIR(status.st_mode):
            raise _unwritable(path, "it is a folder")
        if status and (not stat.S_ISREG(status.st_mode) or _standard_stream(status)):
            return
        if status and status.st_size and kind and not kind.includes(Path(path)):
            other = f", and is not a {kind.name}" if kind.name else ""
            raise InputError(f"it is there already{other}.", "Choose another name.", path)
        if status and not os.access(target, os.W_OK):
            raise _unwritable(path, "it is read-only")
        folder = next((parent for parent in target.parents if parent.exists()), target.parent)
        if not folder.is_dir():
            raise _unwritable(path, f"{folder} is not a folder")
        if not os.access(folder, os.W_OK):
            raise _unwritable(path, "the folder is read-only")
    except OSError as error:
        raise _unwritable(path, error.strerror) from error


@contextmanager
def _swapped_in(
    path: StrPath, mode: int, old: os.stat_result | None, durable: bool
) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:_NAME_LETTERS]}.{os.urandom(4).hex()}.tmp")
    if not old:
        target.parent.mkdir(parents=True, exist_ok=True)
    start = 0o600 if old else mode  # Nobody else may open it before it has the old file's rights.
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, start)) as file:
            if old:
                _copy_rights(old, temporary)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _copy_rights(old: os.stat_result, path: Path) -> None:
    if sys.platform != "win32":
        for owner in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):  # Only root may give a file away.
                os.chown(path, *owner)
    with suppress(OSError):  # A memory stick's file system has no modes.
        path.chmod(stat.S_IMODE(old.st_mode))


@contextmanager
def replacing(
    path: StrPath, mode: int = 0o666, kind: FileKind | None = None, *, durable: bool = True
) -> Iterator[BinaryIO]:
    """Write a file as a whole, so that a failure leaves the old one as it was.

    Only a file of the same `kind` is replaced, and it keeps its mode; a new one gets `mode`, and
    the folders that it needs. A pipe, a device or standard output is simply written to. Only a
    `durable` file is waited for until it is on the disk, and so outlives a power cut.
    """
    check_writable(path, kind)
    try:
        old = _status(path)
        stream = _standard_stream(old) if old else None
        if stream or (old and not stat.S_ISREG(old.st_mode)):
            sys.stdout.flush()
            with open(stream or path, "wb", closefd=not stream) as file:
                yield file
        else:
            with _swapped_in(path, mode, old, durable) as whole:
                yield whole
    except OSError as error:
        raise _unwritable(path, error.strerror) from error
    except UnicodeEncodeError as error:  # The system gave us a name that it could not decode.
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        problem = f"cannot write it: a name or word is not in the system's encoding ({near!r})."
        raise InputError(problem, "Rename that file or folder, or retype it.", path) from error


def write_text(path: StrPath, text: str, kind: FileKind | None = None) -> None:
    """Write a file of UTF-8 text, as `replacing` does."""
    with replacing(path, kind=kind) as file:
        file.write(text.encode())
