"""Choose a model's vocabulary from its training transcripts and the user's options."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from hmmdigits.base.errors import InputError, suggest
from hmmdigits.language import shipped
from hmmdigits.language.digit_names import found_digits, given_digits
from hmmdigits.language.lexicon import Lexicon, Pronunciation, read_lexicon
from hmmdigits.language.questions import Question
from hmmdigits.language.spelling import DIGITS, SILENCE_PHONES, counting_numerals, fold
from hmmdigits.language.vocabulary import Vocabulary, is_silence

_SUGGESTED = 20  # Missing words that get a near match; each search reads the whole lexicon.

_Usage = dict[str, Counter[str]]  # Word -> how often the transcripts spell it in each way.


def choose_vocabulary(
    transcripts: Sequence[Sequence[str]],
    *,
    language: str | None = None,
    lexicon: Path | None = None,
    grammar_words: Collection[str] = (),
    digits: str | Sequence[str] | None = None,
    whole_word: bool = False,
    encoding: str | None = None,
) -> tuple[Vocabulary, list[Question] | None]:
    """Return the vocabulary to train, and the shipped questions if they suit its phones.

    The lexicon returned holds what the trained model can say: no silence, and no pronunciation
    with a phone that the transcripts lack. `digits` says which word is which digit.
    """
    tokens = Counter(chain.from_iterable(transcripts))
    counted = counting_numerals(transcripts)
    grammar_words = [*grammar_words, *counted]
    language = code = shipped.language_code(language) if language else None
    spelled = _spelled(tokens)
    if lexicon:
        known = Vocabulary.from_lexicon(_trainable(read_lexicon(lexicon, encoding)), code)
    else:
        code = code or shipped.covering_language(spelled)
        whole_word = whole_word or code is None
        nearest = code or shipped.likely_language(spelled)
        known = Vocabulary.from_lexicon(
            shipped.shipped_lexicon(nearest) if nearest else {}, nearest
        )
    named = _other_digits(known, spelled) if digits is None else given_digits(digits, spelled)
    known = known.with_digits(named).with_numbers(grammar_words)
    if whole_word or counted:
        numbers = {name: name for name in map(fold, grammar_words) if name.isdecimal()}
        known = replace(known, spellings=numbers | known.spellings)

    usage: _Usage = defaultdict(Counter)
    for token, count in tokens.items():
        for spelling, word in known.read(token):
            usage[word or fold(spelling)][unicodedata.normalize("NFC", spelling)] += count
    if not whole_word:
        _check_covered(usage, known, lexicon)
    if not any(map(known.output, usage)):
        raise InputError("the transcripts have no words.", "Write what is said in each recording.")

    names = {
        word: word if language and word in known.lexicon else _commonest(spellings)
        for word, spellings in usage.items()
    }
    entries = _whole_words(known, names) if whole_word else _sayable(known, names)
    vocabulary = replace(_restricted(known, entries, names), whole_word=whole_word, language=code)
    if whole_word or code is None or not _phones(entries) <= shipped.shipped_phones(code):
        return vocabulary, None
    return vocabulary, shipped.shipped_questions(code)


def scoring_vocabulary(tokens: Collection[str], language: str | None = None) -> Vocabulary:
    """The spellings and numerals of the language that some references and hypotheses are in."""
    spelled = _spelled(tokens)
    code = shipped.language_code(language) if language else shipped.likely_language(spelled)
    known = Vocabulary.from_lexicon(shipped.shipped_lexicon(code) if code else {}, code)
    known = known.with_digits(named := _other_digits(known, spelled))
    return replace(known, words=(*known.resolve(named), *known.words))


def _spelled(tokens: Collection[str]) -> set[str]:
    """The words that are not numerals, folded."""
    return {word for word in Vocabulary({}, (), {}, {}).resolve(tokens) if not word.isdecimal()}


def _other_digits(known: Vocabulary, spelled: Collection[str]) -> dict[str, str]:
    """The digits of some language among the words, unless the lexicon leaves none to find."""
    numerals = {name: known.numerals.get(known.find(name) or "", "") for name in spelled}
    covered = known.language and all(map(known.find, spelled))
    if covered or set(numerals.values()) >= set(DIGITS):
        return {}
    return {name: digit for name, digit in found_digits(spelled).items() if not numerals[name]}


def _trainable(lexicon: Lexicon) -> Lexicon:
    """Reduce a user's dictionary to plain phones, and read `A(2)` as another way to say `A`."""
    result: dict[str, dict[tuple[str, ...], Pronunciation]] = defaultdict(dict)
    for word, entries in lexicon.items():
        stem = re.sub(r"\(\d+\)$", "", word)
        silence = is_silence(word, entries)
        for entry in entries:
            if phones := entry.phones if silence else _plain(entry.phones):
                name = stem if stem in lexicon else word
                result[name].setdefault(phones, replace(entry, phones=phones))
    return {word: tuple(entries.values()) for word, entries in result.items()}


def _plain(phones: tuple[str, ...]) -> tuple[str, ...]:
    """Drop silence at the edges, and the contexts of a word spelled out in triphones."""
    spoken = [n for n, phone in enumerate(phones) if phone not in SILENCE_PHONES]
    phones = phones[spoken[0] : spoken[-1] + 1] if spoken else ()
    centres = tuple(phone.rpartition("-")[2].partition("+")[0] for phone in phones)
    triphones = tuple(
        "+".join(["-".join(centres[max(n - 1, 0) : n + 1]), *centres[n + 1 : n + 2]])
        for n in range(len(centres))
    )
    return centres if triphones == phones else phones


def _check_covered(usage: _Usage, known: Vocabulary, path: Path | None) -> None:
    missing = sorted(
        (word for word in usage if word not in known.lexicon), key=lambda w: (-usage[w].total(), w)
    )
    if not missing:
        return
    # Decomposed, a word that lacks only an accent is near its entry.
    decomposed = {unicodedata.normalize("NFD", word): word for word in known.words}
    lines = []
    for rank, word in enumerate(missing):
        near = suggest(unicodedata.normalize("NFD", word), decomposed) if rank < _SUGGESTED else ""
        line = f"  {_commonest(usage[word])} ({usage[word].total()}×) {near}"
        lines.append(unicodedata.normalize("NFC", line.rstrip()))
    name = "the lexicon" if path else f"the {known.language!r} lexicon"
    fix = "add their pronunciations" if path else "give your own --lexicon"
    raise InputError(
        "\n".join([f"{name} lacks these words of the transcripts:", *lines]),
        f"Correct them, {fix}, or leave out --{'lexicon' if path else 'language'} "
        "to give each word a model of its own.",
        path,
    )


def _commonest(spellings: Counter[str]) -> str:
    return min(spellings, key=lambda spelling: (-spellings[spelling], spelling))


def _phones(lexicon: Lexicon) -> set[str]:
    return {phone for entries in lexicon.values() for entry in entries for phone in entry.phones}


def _whole_words(known: Vocabulary, names: dict[str, str]) -> Lexicon:
    """One unit for each trained word, named as the word will be."""
    outputs = {word: entries[0].output for word, entries in known.lexicon.items()}
    order = [word for word in outputs if word in names] + sorted(names.keys() - outputs.keys())
    units = {word: f"{name}_" if name in SILENCE_PHONES else name for word, name in names.items()}
    return {word: (Pronunciation((units[word],), outputs.get(word)),) for word in order}


def _sayable(known: Vocabulary, trained: Collection[str]) -> Lexicon:
    """The pronunciations that are made of the trained words' phones."""
    phones = _phones({word: known.lexicon[word] for word in trained})
    lexicon = {
        word: tuple(entry for entry in entries if phones.issuperset(entry.phones))
        for word, entries in known.lexicon.items()
        if known.find(word)
    }
    return {word: entries for word, entries in lexicon.items() if entries}


def _restricted(known: Vocabulary, entries: Lexicon, trained: dict[str, str]) -> Vocabulary:
    """The vocabulary of just these entries, with the trained words under their new names."""
    names = {word: trained.get(word, word) for word in entries}
    numerals = {word: word for word in entries if word.isdecimal()} | known.numerals
    numerals = {name: numerals[word] for word, name in names.items() if word in numerals}
    spellings = {numeral: name for name, numeral in reversed(numerals.items()) if len(numeral) == 1}
    spellings |= {fold(word).replace("ß", "ss"): name for word, name in names.items()}
    spellings |= {fold(word): name for word, name in names.items()}
    spellings |= {
        spelling: names.get(word, "")
        for spelling, word in known.spellings.items()
        if word in names or not word
    }
    return Vocabulary(
        {name: entries[word] for word, name in names.items()},
        tuple(name for word, name in names.items() if word in trained and known.output(word)),
        dict(sorted(spellings.items())),
        numerals,
    )
