"""Find the grammar that a user means: a name, a file, a grammar's text or a list of phrases."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from pathlib import Path, PurePath

from hmmdigits.base.errors import InputError, LimitError, suggest
from hmmdigits.base.files import StrPath, shipped
from hmmdigits.language.expression import MAX_SIZE, Expression, WrittenGrammar
from hmmdigits.language.grammar import is_grammar_text, parse_grammar, read_grammar
from hmmdigits.language.luhn import luhn_network
from hmmdigits.language.network import WordNetwork, isolated, loop, repeated
from hmmdigits.language.spelling import DIGITS
from hmmdigits.language.vocabulary import DIGITS_REMEDY, Vocabulary

MAX_DIGITS = 40  # More than the 34 of the longest bank account number.
# A client's grammar is built for one request, so it must take no more than about a second.
MAX_CLIENT_CHARACTERS, MAX_CLIENT_SIZE = 65_536, 5000

# Nearly all cards have 16 digits, or the 15 of American Express, which start with 34 or 37. Other
# lengths must be unlikely, since a lost or added digit passes the check one time in ten.
_CARD_LENGTHS = range(13, 20)
_CARDS = {("", length): log(0.001) for length in _CARD_LENGTHS}
_CARDS |= {("", 16): 0.0, ("34", 15): 0.0, ("37", 15): 0.0}
_COUNTED = re.compile(r"(pin|card)([0-9]{1,9})(?:-([0-9]{1,9}))?")
_GENERIC = ("number", "loop", "isolated", "card")
_OFFERED = (
    "number",
    "loop",
    "isolated",
    "pin4",
    "pin6",
    "pin4-6",
    "phone-number",
    "card",
    "yes-no",
)
ANYTHING_ELSE = "[unk]"  # Vosk's phrase for other speech, which is always allowed for here.


@dataclass(frozen=True, slots=True)
class ClientGrammar:
    """A name, a grammar's text or a list of phrases, from someone who must not name a file.

    With `repeat`, one or more of the phrases may be said in a row.
    """

    source: str | Sequence[str]
    repeat: bool = False


GrammarSource = StrPath | Sequence[str] | ClientGrammar


def shipped_grammars() -> dict[str, Path]:
    """The files in `grammars/`, by name."""
    return {path.stem: path for path in sorted(shipped("grammars").glob("*.gram"))}


def grammar_name(grammar: GrammarSource) -> str:
    """What a model calls this grammar: its name or its file's, or else "text" or "phrases"."""
    source = grammar.source if isinstance(grammar, ClientGrammar) else grammar
    if not isinstance(source, str | os.PathLike):
        return "phrases"
    return "text" if _is_text(source, source is grammar) else PurePath(source).name


def is_generic(grammar: GrammarSource) -> bool:
    """Whether this names a grammar that is built from a model's own words."""
    name = grammar.source if isinstance(grammar, ClientGrammar) else grammar
    return isinstance(name, str | os.PathLike) and (
        str(name) in _GENERIC or bool(_COUNTED.fullmatch(str(name)))
    )


def digit_limits(name: str) -> tuple[int, int] | None:
    """The fewest and the most digits of a grammar such as `pin4-6` or `card`."""
    if match := _COUNTED.fullmatch(name):
        return int(match[2]), int(match[3] or match[2])
    return (min(_CARD_LENGTHS), max(_CARD_LENGTHS)) if name == "card" else None


def offered_grammars(vocabulary: Vocabulary) -> list[str]:
    """The usual names, of those that a model has the words for."""
    lacking = set() if vocabulary.digits else {"number"}
    lacking |= set() if vocabulary.digits == DIGITS else {"phone-number", "card"}
    lacking |= set() if vocabulary.find("yes") and vocabulary.find("no") else {"yes-no"}
    return [name for name in _OFFERED if name not in lacking]


def find_grammar(
    grammar: GrammarSource, vocabulary: Vocabulary | None = None, encoding: str | None = None
) -> WordNetwork:
    """The network to bind to a vocabulary; with none, the grammar's words as they are written."""
    source = grammar.source if isinstance(grammar, ClientGrammar) else grammar
    own = source is grammar
    max_size = MAX_SIZE if own else MAX_CLIENT_SIZE
    split = vocabulary.split_numeral if vocabulary else None
    vocabulary = vocabulary or Vocabulary.of_numerals()
    if not isinstance(source, str | os.PathLike):
        repeat = isinstance(grammar, ClientGrammar) and grammar.repeat
        phrases = Expression(_phrases(source, vocabulary, own), repeat)
        return WrittenGrammar(phrases, "phrases").network(None, max_size)
    name, files = str(source), shipped_grammars()
    _check_length(len(name), own)
    if is_generic(name):
        return _generic(name, vocabulary)
    if name in files:
        return read_grammar(files[name], None, split)
    if _is_text(source, own):
        return parse_grammar(name, "text", split, max_size)
    if own and os.path.exists(name):  # noqa: PTH110 (Path.exists raises on a very long name.)
        return read_grammar(name, encoding, split)
    names = list(dict.fromkeys([*_OFFERED, *files]))
    kinds = "a file, a grammar's text" if own else "a grammar's text"
    shown = name if own else name[:40]  # Enough to know it by.
    remedy = suggest(shown, names) or f"Give {kinds}, or a name such as: {', '.join(names)}."
    raise InputError(f"there is no grammar {'file or name ' * own}{shown!r}.", remedy)


def _is_text(source: StrPath, may_be_file: bool) -> bool:
    is_text = isinstance(source, str) and is_grammar_text(source)
    return is_text and not (may_be_file and os.path.exists(source))  # noqa: PTH110


def _check_length(characters: int, own: bool) -> None:
    if not own and characters > MAX_CLIENT_CHARACTERS:
        problem = f"the grammar is over the limit of {MAX_CLIENT_CHARACTERS:,} characters."
        raise LimitError(problem, "Shorten it, or start the server with it.")


def _phrases(
    phrases: Sequence[str], vocabulary: Vocabulary, own: bool
) -> tuple[tuple[str, ...], ...]:
    """Each phrase's words, read as a transcript's are."""
    if not isinstance(phrases, list | tuple) or not all(isinstance(p, str) for p in phrases):
        remedy = 'Give a name, a text, or a list of phrases in quotes, such as ["yes", "0042"].'
        raise InputError("this is not a grammar.", remedy)
    _check_length(sum(len(phrase) + 1 for phrase in phrases), own)
    tokens = {token for phrase in phrases for token in phrase.split()} - {ANYTHING_ELSE}
    words = {token: [name for name, _ in vocabulary.read(token)] for token in tokens}
    said = (tuple([w for token in p.split() for w in words.get(token, ())]) for p in phrases)
    if not (sequences := tuple(filter(None, said))):
        raise InputError("the list of phrases has no words.", "Add what may be said.")
    return sequences


def _generic(name: str, vocabulary: Vocabulary) -> WordNetwork:
    if name in ("loop", "isolated"):
        return (loop if name == "loop" else isolated)(vocabulary.words, vocabulary.word_weights())
    digits, limits = vocabulary.digits, digit_limits(name)
    if limits and not 1 <= limits[0] <= limits[1] <= MAX_DIGITS:
        problem = f"the lengths of {name} are not within the limits of 1 to {MAX_DIGITS}."
        raise LimitError(problem, "Write the shorter first, as in pin4-6.")
    if limits and name.startswith("pin"):
        return repeated(digits or vocabulary.words, *limits)
    if not digits:
        raise InputError(f"{name} needs digits, and the model knows none.", DIGITS_REMEDY)
    if not limits:
        return loop(digits)
    kinds = {("", length): 0.0 for length in range(limits[0], limits[1] + 1)}
    try:
        return luhn_network(digits, _CARDS if name == "card" else kinds)
    except ValueError:
        problem = f"no number of the model's digits ({digits}) passes the check of {name}."
        raise InputError(problem, "Train it on all ten.") from None
