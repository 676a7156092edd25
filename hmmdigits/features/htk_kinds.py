"""Parameter kinds, such as MFCC_0_D_A: as names, and as the codes in file headers."""

from dataclasses import dataclass
from functools import cache

from hmmdigits.base.errors import InputError

BASES = (
    *("WAVEFORM", "LPC", "LPREFC", "LPCEPSTRA", "LPDELCEP", "IREFC"),
    *("MFCC", "FBANK", "MELSPEC", "USER", "DISCRETE", "PLP"),
)
_BASE_BITS = 6  # HTK's header has the base in the lowest bits, then one for each qualifier.
_BY_BIT = "ENDACZK0VT"
_WRITTEN_ORDER = "EDNATCKZ0V"


@dataclass(frozen=True, slots=True)
class Kind:
    """A base and its qualifiers, whose order does not matter."""

    base: str
    qualifiers: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, name: str) -> "Kind":
        """Read a name, in any letter case."""
        base, *qualifiers = name.upper().split("_")
        if base not in BASES or not set(qualifiers) <= set(_BY_BIT):
            raise InputError(f"{name[:60]!r} is not a parameter kind.", "An example is MFCC_0_D_A.")
        return cls(base, frozenset(qualifiers))

    @classmethod
    @cache
    def from_code(cls, code: int) -> "Kind | None":
        """Read a header's code; None if it is no kind."""
        flags, base = divmod(code, 1 << _BASE_BITS)
        qualifiers = frozenset(q for bit, q in enumerate(_BY_BIT) if flags >> bit & 1)
        return cls(BASES[base], qualifiers) if base < len(BASES) else None

    @property
    def code(self) -> int:
        flags = sum(1 << _BY_BIT.index(qualifier) for qualifier in self.qualifiers)
        return BASES.index(self.base) | flags << _BASE_BITS

    @property
    def deltas(self) -> int:
        """How many orders of differences follow the static coefficients."""
        return len(self.qualifiers & set("DAT"))

    def __contains__(self, qualifier: str) -> bool:
        return qualifier in self.qualifiers

    def __str__(self) -> str:
        return "_".join([self.base, *sorted(self.qualifiers, key=_WRITTEN_ORDER.index)])

    def plus(self, qualifiers: str) -> "Kind":
        """With these letters added."""
        return Kind(self.base, self.qualifiers | set(qualifiers))

    def minus(self, qualifiers: str) -> "Kind":
        """With these letters taken away."""
        gone = self.qualifiers.intersection(qualifiers)
        return Kind(self.base, self.qualifiers - gone) if gone else self
