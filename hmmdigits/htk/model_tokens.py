"""The tokens of a model file. Text and binary differ only in how tags and numbers are written."""

import re

import numpy as np

from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath
from hmmdigits.language.escapes import unescape

# The byte that stands for each tag in HTK's binary files.
BINARY_TAGS = {
    "BEGINHMM": 0,
    "ENDHMM": 2,
    "NUMMIXES": 3,
    "NUMSTATES": 4,
    "STREAMINFO": 5,
    "VECSIZE": 6,
    "NULLD": 7,
    "STATE": 15,
    "MIXTURE": 17,
    "SWEIGHTS": 19,
    "MEAN": 20,
    "VARIANCE": 21,
    "INVCOVAR": 22,
    "GCONST": 24,
    "TRANSP": 27,
}
_TAG_NAMES = {code: name for name, code in BINARY_TAGS.items()}

_GAP = rb"(?:\s|\xef\xbb\xbf|\xc2\xa0)*+"  # Byte-order marks survive joining files with cat.
_TOKEN = re.compile(_GAP + rb"(?:<([^<>]{1,40})>|:(.)|(~[a-zA-Z])|(\Z)|(\S{1,20}))", re.DOTALL)
_NAME = re.compile(rb"""\s*+(?:"((?:\\.|[^"\\\n])++)"|'((?:\\.|[^'\\\n])++)'|([^\s"'][^\s<]*+))""")
_COUNT = re.compile(rb"\s*+([0-9]{1,9})(?![0-9.])")
_NUMBERS = re.compile(rb"[^<~:]*+")
_NEXT_MACRO = re.compile(rb"~[a-zA-Z]\s|\Z")


class Tokens:
    """A cursor. `token` is the tag ("MEAN") or macro type ("~h") ahead, or "" at the end."""

    def __init__(self, data: bytes, path: StrPath, encoding: str | None = None) -> None:
        self._data, self._encoding, self.path = data, encoding, path
        self._at = 0
        self._binary = False  # Whether the last tag was, and so the numbers after it are.
        self._order = ""

    def _ahead(self) -> re.Match[bytes]:
        match = _TOKEN.match(self._data, self._at)
        assert match
        return match

    @property
    def token(self) -> str:
        tag, code, macro, _, other = self._ahead().groups()
        if code is not None:
            return _TAG_NAMES.get(code[0], f"binary tag {code[0]}")
        if tag or macro:
            return tag.strip().decode("latin-1").upper() or "<>" if tag else macro.decode().lower()
        return repr(other.decode(errors="replace")) if other else ""

    def take(self, token: str) -> bool:
        """Step over this token if it is the one ahead."""
        if self.token != token:
            return False
        match = self._ahead()
        self._at, self._binary = match.end(), match[2] is not None
        return True

    def expect(self, token: str) -> None:
        """Step over this token, which must be the one ahead."""
        if not self.take(token):
            raise self.unexpected(f"<{token}>")

    def name(self) -> str:
        """A macro's name."""
        if not (match := _NAME.match(self._data, self._at)):
            raise self.unexpected("a name")
        try:
            name = unescape(
                match[match.lastindex or 0].decode(self._encoding or "utf-8"), self._encoding
            )
        except (UnicodeError, LookupError, InputError) as error:
            remedy = "Name its encoding with --encoding."
            raise self.fault(f"a name is not {self._encoding or 'UTF-8'} text.", remedy) from error
        self._at = match.end()
        return name

    def count(self) -> int:
        """A whole number."""
        if self._binary:
            data = self._bytes(2)
            # The first count of a file is a small one, which shows the byte order.
            self._order = self._order or ("<" if data[0] and not data[1] else ">")
            return int.from_bytes(data, "little" if self._order == "<" else "big")
        if not (match := _COUNT.match(self._data, self._at)):
            raise self.unexpected("a whole number")
        self._at = match.end()
        return int(match[1])

    def numbers(self, count: int) -> np.ndarray:
        """So many finite numbers, in float32 as HTK holds them."""
        if self._binary:
            values = np.frombuffer(self._bytes(4 * count), f"{self._order or '>'}f4")
        else:
            run = _NUMBERS.match(self._data, self._at)
            assert run
            fields = run[0].replace(b"\xef\xbb\xbf", b" ").replace(b"\xc2\xa0", b" ").split()
            if len(fields) != count:
                cut = "the file is cut off: " * (
                    run.end() == len(self._data) and len(fields) < count
                )
                raise self.fault(f"{cut}expected {count} numbers, but found {len(fields)}.")
            try:
                values = np.array(list(map(float, fields)))
            except ValueError as error:
                raise self.fault(f"expected {count} numbers, but found other text.") from error
            self._at = run.end()
        with np.errstate(all="ignore"):
            values = values.astype(np.float32)
        if not np.isfinite(values).all():
            raise self.fault("a value is NaN or infinite.", "Go back to an earlier training pass.")
        return values.astype(float)

    def skip_macro(self) -> None:
        """Go on to the next macro."""
        match = _NEXT_MACRO.search(self._data, self._at)
        assert match
        self._at = match.start()

    def _bytes(self, count: int) -> bytes:
        if self._at + count > len(self._data):
            raise self.fault("the file is cut off.")
        self._at += count
        return self._data[self._at - count : self._at]

    def unexpected(self, wanted: str) -> InputError:
        """An error about the token ahead."""
        token = self.token
        if not token:
            return self.fault(f"the file is cut off: it ends where {wanted} should be.")
        self._at = self._ahead().end()
        shown = f"<{token}>" if token.isupper() and token[0] not in "'\"" else token
        return self.fault(f"expected {wanted}, but found {shown}.")

    def fault(
        self, problem: str, remedy: str = "", kind: type[InputError] = InputError
    ) -> InputError:
        """An error at the cursor."""
        line = None if self._order else self._data.count(b"\n", 0, self._at) + 1
        return kind(problem, remedy or "Is this a whole HTK model file?", self.path, line)
