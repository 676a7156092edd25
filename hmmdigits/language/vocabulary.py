"""A model's words: how they are said, how people write them, and what is printed for them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from math import log
from typing import Self

from hmmdigits.base.errors import InputError, suggest
from hmmdigits.base.files import StrPath
from hmmdigits.base.messages import some
from hmmdigits.language.lexicon import Lexicon, Pronunciation
from hmmdigits.language.network import WordNetwork, renamed
from hmmdigits.language.number_forms import ENGLISH_ROLES, NumberForm, Role, digits_of
from hmmdigits.language.shipped import english_numerals, likely_language, number_words
from hmmdigits.language.spelling import DIGITS, MARKERS, SILENCE_PHONES, bare, digits, fold
from hmmdigits.language.spoken_digits import form_weights, spoken

DIGITS_REMEDY = "Train it with --digits, to say which word is which digit."

_DOUBTFUL = "?"  # What a result's text has in the place of a doubtful word.
_NOT_A_NUMBER = log(0.1)  # For "no" or "star" among English digits, which they might displace.


def is_silence(word: str, pronunciations: Iterable[Pronunciation]) -> bool:
    """Whether a lexicon's entry stands for a pause or the edge of a sentence."""
    marker = fold(word) in MARKERS
    return all(
        SILENCE_PHONES.issuperset(entry.phones) or (marker and len(entry.phones) == 1)
        for entry in pronunciations
    )


@dataclass(frozen=True)
class Vocabulary:
    """Everything that a model knows about words, as plain data."""

    lexicon: Lexicon
    words: tuple[str, ...]  # The spoken words of the training data; generic grammars use these.
    spellings: dict[str, str]  # Folded spelling -> word, or "" for silence.
    numerals: dict[str, str]  # Word -> "4".
    whole_word: bool = False
    language: str | None = None

    @classmethod
    def from_lexicon(cls, lexicon: Lexicon, language: str | None = None) -> Self:
        """Keep a lexicon exactly. Its number words gain their shipped spellings and numerals."""
        said = [word for word, entries in lexicon.items() if not is_silence(word, entries)]
        spellings = {fold(word).replace("ß", "ss"): word for word in said}  # As capitals have it.
        spellings |= dict.fromkeys(map(fold, lexicon), "")
        spellings |= {fold(word): word for word in reversed(said)}
        numerals = {}
        for word in said:
            for name in (word, *(entry.output for entry in lexicon[word] if entry.output)):
                spellings.setdefault(fold(name), word)
                if fold(name).isdecimal():
                    numerals[word] = fold(name)

        own = {spelling: word for spelling, word in spellings.items() if word}
        code = language or likely_language({name for name in own if not name.isdecimal()})
        for number in number_words(code) if code else ():
            names = (*number.spellings, number.numeral)
            for word in (own[name] for name in names if name in own):
                numerals.setdefault(word, number.numeral)
                for name in names if len(number.numeral) == 1 else number.spellings:
                    spellings.setdefault(name, word)

        words = tuple(word for word in said if lexicon[word][0].output != "")
        units = (set(entry.phones) - SILENCE_PHONES for word in said for entry in lexicon[word])
        whole_word = all(len(phones) <= 1 for phones in units)
        return cls(lexicon, words, spellings, numerals, whole_word, language)

    @classmethod
    def of_numerals(cls) -> Self:
        """The words 0 to 9."""
        return cls.from_lexicon({digit: (Pronunciation((digit,)),) for digit in DIGITS})

    @property
    def digits(self) -> str:
        """The digits that have a trained word, in order."""
        numerals = {self.numerals.get(word, "") for word in self.words}
        return "".join(digit for digit in DIGITS if digit in numerals)

    def with_numbers(self, grammar_words: Iterable[str]) -> Self:
        """Read a numeral such as 42 as one word wherever the grammar has that word."""
        words = (self._grammar_word(name) for name in grammar_words)
        numbers = {self.numerals[word]: word for word in words if word and word in self.numerals}
        return replace(self, spellings=numbers | self.spellings)

    def with_digits(self, named: Mapping[str, str]) -> Self:
        """Give numerals to these folded spellings, whether or not they are in the lexicon."""
        words = {spelling: self.find(spelling) or spelling for spelling in named}
        numerals = {words[spelling]: numeral for spelling, numeral in named.items()}
        usual = {numeral: word for word, numeral in reversed(numerals.items()) if len(numeral) == 1}
        spellings = self.spellings | words | usual
        return replace(self, spellings=spellings, numerals=self.numerals | numerals)

    def find(self, spelling: str) -> str | None:
        """The word that is spelled so: "" for silence, None if there is none."""
        folded = fold(spelling)
        # Format version 1 folded ß to ss.
        word = self.spellings.get(folded, self.spellings.get(folded.replace("ß", "ss")))
        if word is None and (folded in MARKERS or not folded):
            return ""
        return spelling if word and spelling in self.lexicon else word

    def read(self, token: str) -> list[tuple[str, str | None]]:
        """The words in one token of a transcript, each as (its spelling, the word or None)."""
        for spelling in (token, bare(token)):
            if (word := self.find(spelling)) is not None:
                return [(spelling, word)] if word else []
        halves = spelling.split("-")  # As in "twenty-three".
        joined = len(halves) > 1 and all(english_numerals().get(fold(half)) for half in halves)
        parts = digits(spelling) or (halves if joined else [spelling])
        return [(part, self.find(part) or None) for part in parts]

    def resolve(self, tokens: Iterable[str]) -> tuple[str, ...]:
        """Turn a transcript into the model's words. Silence goes; unknown words stay, folded."""
        return tuple(word or fold(name) for token in tokens for name, word in self.read(token))

    def output(self, word: str) -> str:
        """What is printed and scored for a word; "" if nothing is."""
        entries = self.lexicon.get(word)
        return word if not entries or entries[0].output is None else entries[0].output

    def is_number_word(self, word: str) -> bool:
        """Whether it can be part of a number, as "four", "double" and "hundred" can."""
        return self._forms([word]) != [None]

    def numerals_of(self, words: Sequence[str]) -> list[str | None]:
        """The digits that each word adds: "2" and "3" for "twenty three". None for other words."""
        return digits_of(self._forms(words))

    def as_numerals(self, words: Iterable[str]) -> str:
        """Write "four oh double two" as "4022". Other words stay, with spaces round them."""
        found = ((name, self.find(name)) for name in words)
        names = [word or name for name, word in found if word != "" and self.output(word or name)]
        texts = [
            (numeral is not None, self.output(name) if numeral is None else numeral)
            for name, numeral in zip(names, self.numerals_of(names), strict=True)
        ]
        return " ".join(
            ("" if numeric else " ").join(text for _, text in run)
            for numeric, run in groupby(texts, lambda pair: pair[0] or pair[1].isdecimal())
        )

    def scored_words(self, tokens: Iterable[str]) -> tuple[str, ...]:
        """A reference or a hypothesis as it is compared: each digit as the usual word for it.

        So "oh" becomes "zero", and "double five" and "fifty five" both become "five five".
        A word stays as it is if the model has no trained word for one of its digits.
        """
        words = [word for word in self.resolve(tokens) if self.output(word)]
        forms, usual = self._forms(words), self._usual
        scored: list[str] = []
        for word, form, numeral in zip(words, forms, digits_of(forms), strict=True):
            parts = [form.numeral] if form and form.role is Role.WHOLE else numeral
            known = parts is not None and usual.keys() >= set(parts)
            scored += [usual[part] for part in parts or ()] if known else [word]
        return tuple(map(self.output, scored))

    def word_weights(self) -> dict[str, float]:
        """Log weights that keep the other words of an English model from displacing its digits."""
        if not self._is_english:
            return {}
        weights = form_weights(self._trained_forms())
        others = (word for word in self.words if fold(word) in english_numerals())
        return dict.fromkeys(others, _NOT_A_NUMBER) | weights

    def split_numeral(self, name: str) -> list[str]:
        """A grammar's word, or a numeral's digits. One such as Hindi's 42 stays a word."""
        parts = digits(name)
        if len(parts) > 1 and (word := self._grammar_word(name)):
            (form,) = self._forms([word])
            if not form or form.role is Role.WHOLE or not all(map(self.find, parts)):
                return [name]
        return parts or [name]

    def bind(
        self, network: WordNetwork, source: StrPath, *, keep_silence: bool = False
    ) -> WordNetwork:
        """Put the model's words on a grammar's nodes.

        A digit stands for every way in which the model can hear it, with its neighbours too.
        Silence words become empty nodes, since the search allows silence everywhere. With
        `keep_silence`, those that the lexicon has stay.
        """
        words = {
            name: name if keep_silence and name in self.lexicon else self._grammar_word(name)
            for name in network.words
        }
        if unknown := [name for name, word in words.items() if word is None]:
            near = suggest(unknown[0], self.lexicon)
            known = _listing(list(self.words))
            remedy = near or f"It knows {known}. Change the grammar, or train on more words."
            if digits(unknown[0]) and not self.numerals:
                remedy = DIGITS_REMEDY
            raise InputError(f"the model cannot say {_listing(unknown)}.", remedy, source)
        if not any(words.values()):
            raise InputError("the grammar has only silence.", "Add the words to be said.", source)
        numerals = {
            name: fold(name)
            for name, word in words.items()
            if len(fold(name)) == 1 and name != word and self.numerals.get(word or "") == fold(name)
        }
        network = renamed(network, lambda name: name if name in numerals else words[name] or None)
        if not numerals:
            return network
        forms = self._trained_forms()
        for name, digit in numerals.items():
            if digit not in self.digits:  # The model can still say it, from other words' phones.
                forms[words[name] or name] = _plain_form(digit)
        return spoken(network, numerals, forms)

    @cached_property
    def _usual(self) -> dict[str | None, str]:
        """The first trained word for each numeral."""
        return {self.numerals.get(word): word for word in reversed(self.words)}

    @cached_property
    def _is_english(self) -> bool:
        english = sum(fold(word) in english_numerals() for word in self.numerals)
        return self.language == "en" or 2 * english > len(self.numerals)

    def _forms(self, words: Iterable[str]) -> list[NumberForm | None]:
        """Each word's part in a number. An English word has one even if the model lacks it."""
        english = self._is_english

        def form(word: str) -> NumberForm | None:
            numeral = english_numerals().get(fold(word)) if english else None
            if numeral and self.numerals.get(word, numeral) == numeral and len(numeral) > 1:
                return NumberForm(Role.TEEN if numeral[0] == "1" else Role.TENS, numeral)
            if numeral := self.numerals.get(word, word if word == _DOUBTFUL else numeral):
                return _plain_form(numeral)
            role = ENGLISH_ROLES.get(fold(word)) if english else None
            return role and NumberForm(role)

        return [form(word) for word in words]

    def _trained_forms(self) -> dict[str, NumberForm]:
        forms = zip(self.words, self._forms(self.words), strict=True)
        return {word: form for word, form in forms if form}

    def _grammar_word(self, name: str) -> str | None:
        """As `find`, but in a grammar any numeral is one word."""
        if (found := self.find(name)) is not None:
            return found
        return next((word for word, value in self.numerals.items() if value == fold(name)), None)


def _plain_form(numeral: str) -> NumberForm:
    role = Role.WHOLE if len(numeral) > 1 else Role.ZERO if numeral == "0" else Role.UNIT
    return NumberForm(role, numeral)


def _listing(words: list[str]) -> str:
    return some([repr(word) for word in words])
