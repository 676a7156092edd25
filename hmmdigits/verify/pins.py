"""PINs as sequences of a model's words, and their hashes. No message here may quote one."""

import hashlib
import hmac
import secrets
from collections.abc import Iterable
from typing import TYPE_CHECKING

from hmmdigits.base.errors import InputError
from hmmdigits.language.spelling import DIGITS
from hmmdigits.language.vocabulary import Vocabulary
from hmmdigits.search.results import Result

if TYPE_CHECKING:  # Checking a voice alone loads no model and no search.
    from hmmdigits.recognizer.recognizer import Recognizer

Digits = tuple[str, ...]

MIN_DIGITS, MAX_DIGITS = 4, 20  # From a bank card's PIN to more than anyone remembers.
LOG_COST = 17  # Of scrypt, with r = 8 and p = 1: 128 MiB a guess.

_MAX_LOG_COST = 20  # 1 GiB; a stored hash that asks for more is damaged.


def canonical(vocabulary: Vocabulary, words: Iterable[str]) -> Digits:
    """Numerals where the model knows them, so "oh", "zero" and "0" agree; else its own words."""
    known = vocabulary.resolve(words)
    pairs = zip(known, vocabulary.numerals_of(known), strict=True)
    return tuple(part for word, digits in pairs for part in ([word] if digits is None else digits))


def alphabet(vocabulary: Vocabulary) -> list[str]:
    """What a PIN may be made of: the ten digits, or the words of a model that lacks some."""
    if vocabulary.digits == DIGITS:
        return list(DIGITS)
    return sorted({part for word in vocabulary.words for part in canonical(vocabulary, [word])})


def heard_digits(vocabulary: Vocabulary, result: Result) -> Digits:
    """A result's one best reading, with its best guess for each doubtful word."""
    return canonical(vocabulary, [word.word for word in result.words])


def check_length(digits: int) -> None:
    """Refuse a PIN or a challenge that is too short or too long."""
    if not MIN_DIGITS <= digits <= MAX_DIGITS:
        raise InputError(f"a PIN or a challenge needs {MIN_DIGITS} to {MAX_DIGITS} digits.")


def parse_pin(vocabulary: Vocabulary, text: str) -> Digits:
    """Read a PIN as typed: "4027", "40-27" or "four zero two seven"."""
    if not isinstance(text, str):
        raise InputError("a PIN is text: a number would lose its leading zeros.", "Quote it.")
    digits = canonical(vocabulary, text.replace("-", " ").replace(",", " ").split())
    known = alphabet(vocabulary)
    if not set(digits) <= set(known):
        raise InputError(
            "the PIN has something that this model cannot hear.",
            f"Type it with these, or choose a model with -m: {' '.join(known)}",
        )
    check_length(len(digits))
    return digits


def free(recognizer: "Recognizer") -> "Recognizer":
    """The recogniser that takes any string of `alphabet`, and so knows nothing of a PIN."""
    return recognizer.using("number" if recognizer.model.vocabulary.digits == DIGITS else "loop")


def _scrypt(digits: Digits, salt: bytes, log_cost: int) -> bytes:
    secret, memory = " ".join(digits).encode(), 2 ** (log_cost + 10) + 2**20
    try:
        return hashlib.scrypt(secret, salt=salt, n=2**log_cost, r=8, p=1, maxmem=memory, dklen=32)
    except (MemoryError, ValueError) as error:  # OpenSSL's failure to allocate is a ValueError.
        problem = f"hashing a PIN needs {memory // 2**20} MiB of memory, and that is not free."
        raise InputError(problem, "Free some memory, and try again.") from error


def hash_pin(digits: Digits) -> str:
    """The form that is stored."""
    salt = secrets.token_bytes(16)
    return f"scrypt:{LOG_COST}:{salt.hex()}:{_scrypt(digits, salt, LOG_COST).hex()}"


def matches(digits: Digits, stored: str | None) -> bool:
    """Whether this is the PIN, as slowly with none stored. A damaged hash raises ValueError."""
    scheme, log_cost, salt, digest = (stored or f"scrypt:{LOG_COST}:00:").split(":")
    if scheme != "scrypt" or not 1 <= int(log_cost) <= _MAX_LOG_COST:
        raise ValueError("a PIN's hash is of an unknown kind")
    found = _scrypt(digits, bytes.fromhex(salt), int(log_cost))
    return hmac.compare_digest(found, bytes.fromhex(digest))
