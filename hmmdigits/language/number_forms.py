"""The ways to say digits: "four oh two", "double five", "two forty", "eight hundred and one".

One table of rules says which digits a run of words stands for. It both writes numerals and builds
grammars, so a grammar for four digits takes just the sentences that are written with four.
"""

from collections.abc import Sequence
from enum import Enum, auto
from math import log
from typing import NamedTuple


class Role(Enum):
    """The part that a word plays in a number."""

    ZERO = auto()
    UNIT = auto()  # 1 to 9.
    WHOLE = auto()  # Several digits that join with no other word, as Hindi's 42.
    TEEN = auto()  # 10 to 19.
    TENS = auto()  # 20, 30 and so on to 90.
    DOUBLE = auto()
    TRIPLE = auto()
    HUNDRED = auto()
    THOUSAND = auto()
    AND = auto()


DIGIT_ROLES = frozenset({Role.ZERO, Role.UNIT})
HUNDREDS_ROLES = frozenset({Role.HUNDRED, Role.THOUSAND, Role.AND})
# The English words that have a role and no numeral.
ENGLISH_ROLES = {role.name.lower(): role for role in (Role.DOUBLE, Role.TRIPLE, *HUNDREDS_ROLES)}

# About how often one word of each role is said in a number, for each time that a given digit is.
# Without these, "eighty" and "fourteen" would take the place of an unclear "eight" or "four".
LOG_WEIGHTS = {
    Role.TEEN: log(0.03),
    Role.TENS: log(0.1),
    Role.DOUBLE: log(0.2),
    Role.TRIPLE: log(0.05),
    Role.HUNDRED: log(0.05),
    Role.THOUSAND: log(0.03),
    Role.AND: log(0.1),
}


class NumberForm(NamedTuple):
    """A word's role, and the numeral that it has when it is said alone, if any."""

    role: Role
    numeral: str = ""


class Stage(Enum):
    """What the words so far leave open."""

    START = auto()
    FREE = auto()  # Nothing.
    TWICE = auto()
    THRICE = auto()
    ONES = auto()  # "forty" may get a last digit.
    HUNDREDS = auto()  # "eight hundred" may get two.
    THOUSANDS = auto()
    AND = auto()
    # A lone digit fills the open places only if it ends the number: "eight hundred five" is 805,
    # and "eight hundred five five" is 80055. Each of these stages is a guess at what follows it.
    HUNDREDS_FILLED = auto()
    HUNDREDS_PASSED = auto()
    THOUSANDS_FILLED = auto()
    THOUSANDS_PASSED = auto()
    THOUSANDS_GROUP = auto()  # The digit begins a group of three, as in "two thousand five ten".


class FormRule(NamedTuple):
    """How a word is read: zeros that close the word before, its own digits, the next stage."""

    zeros: str
    template: str  # {0} is the word's numeral.
    stage: Stage

    def digits(self, form: NumberForm) -> str:
        """The word's own digits."""
        return self.template.format(form.numeral)


_Rules = dict[Role, list[FormRule]]

_FREE: _Rules = {
    **{r: [FormRule("", "{0}", Stage.FREE)] for r in (Role.ZERO, Role.UNIT, Role.WHOLE, Role.TEEN)},
    Role.TENS: [FormRule("", "{0[0]}", Stage.ONES)],
    Role.DOUBLE: [FormRule("", "", Stage.TWICE)],
    Role.TRIPLE: [FormRule("", "", Stage.THRICE)],
    Role.HUNDRED: [FormRule("", "", Stage.HUNDREDS)],
    Role.THOUSAND: [FormRule("", "", Stage.THOUSANDS)],
}
_PAIRS = (Role.TEEN, Role.TENS)


def _after(zeros: str, *roles: Role) -> _Rules:
    """The usual rules for these roles, or for all, once some open places are closed."""
    return {r: [rule._replace(zeros=zeros) for rule in _FREE[r]] for r in roles or _FREE}


def _except(*roles: Role) -> _Rules:
    return {role: rules for role, rules in _FREE.items() if role not in roles}


RULES: dict[Stage, _Rules] = {
    Stage.START: _FREE
    | {r: [_FREE[r][0]._replace(template="1")] for r in (Role.HUNDRED, Role.THOUSAND)},
    Stage.FREE: _FREE,
    Stage.TWICE: {r: [FormRule("", "{0}" * 2, Stage.FREE)] for r in (Role.ZERO, Role.UNIT)},
    Stage.THRICE: {r: [FormRule("", "{0}" * 3, Stage.FREE)] for r in (Role.ZERO, Role.UNIT)},
    Stage.ONES: _after("0") | _after("", Role.UNIT),
    Stage.HUNDREDS: _after("00")
    | _after("", *_PAIRS)
    | {
        Role.AND: [FormRule("", "", Stage.AND)],
        Role.UNIT: [
            FormRule("0", "{0}", Stage.HUNDREDS_FILLED),
            FormRule("00", "{0}", Stage.HUNDREDS_PASSED),
        ],
    },
    Stage.THOUSANDS: _after("000")
    | _after("0", *_PAIRS)
    | {
        Role.AND: [FormRule("0", "", Stage.AND)],
        Role.UNIT: [
            FormRule("00", "{0}", Stage.THOUSANDS_FILLED),
            FormRule("000", "{0}", Stage.THOUSANDS_PASSED),
            FormRule("", "{0}", Stage.THOUSANDS_GROUP),
        ],
    },
    Stage.AND: _after("", *_PAIRS) | _after("0", Role.UNIT),
    Stage.HUNDREDS_FILLED: _after("", Role.THOUSAND),
    Stage.HUNDREDS_PASSED: _except(Role.THOUSAND),
    Stage.THOUSANDS_FILLED: {},
    Stage.THOUSANDS_PASSED: _except(Role.HUNDRED, *_PAIRS),
    Stage.THOUSANDS_GROUP: _after("", Role.HUNDRED, *_PAIRS),
}

# The stages at which a number may end, and the zeros that it then gains.
ENDINGS = {
    Stage.START: "",
    Stage.FREE: "",
    Stage.ONES: "0",
    Stage.HUNDREDS: "00",
    Stage.THOUSANDS: "000",
    Stage.HUNDREDS_FILLED: "",
    Stage.THOUSANDS_FILLED: "",
}


class _NumberParse(NamedTuple):
    """One way to read the words so far, as a chain back to the first."""

    before: "_NumberParse | None"
    form: NumberForm
    rule: FormRule


def digits_of(forms: Sequence[NumberForm | None]) -> list[str | None]:
    """The digits that each word adds; None for one that is no part of a number."""
    found: list[str | None] = []
    while len(found) < len(forms):
        found += _longest_number(forms, len(found)) or [None]
    return found


def _longest_number(forms: Sequence[NumberForm | None], first: int) -> list[str]:
    readings: dict[Stage, _NumberParse | None] = {Stage.START: None}
    best, zeros = None, ""
    for index in range(first, len(forms)):
        if not readings or (form := forms[index]) is None:
            break
        readings = {
            rule.stage: _NumberParse(reading, form, rule)
            for stage, reading in readings.items()
            for rule in RULES[stage].get(form.role, ())
        }
        for stage in readings.keys() & ENDINGS:
            best, zeros = readings[stage], ENDINGS[stage]

    parts = []
    while best:
        best, form, rule = best
        parts.append(rule.digits(form) + zeros)
        zeros = rule.zeros
    return parts[::-1]
