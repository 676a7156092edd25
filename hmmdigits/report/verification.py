"""Speakers, and the measurements of voice and PIN checks, as tables for the terminal."""

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hmmdigits.report.tables import print_table
from hmmdigits.verify.attempts import REASONS
from hmmdigits.verify.lines import CHANNELS, ENROLMENTS, PLACES
from hmmdigits.verify.store import Person

if TYPE_CHECKING:  # Listing people loads no study, and so no model.
    from hmmdigits.verify.pairings import Pairing
    from hmmdigits.verify.pin_evaluate import PinEvaluation
    from hmmdigits.verify.speaker_evaluate import SpeakerEvaluation

_TRIALS = {
    "right": "the right person, the right PIN",
    "right_digits_only": "  by the digits alone",
    "right_voice_only": "  by the voice alone",
    "unclear": "  heard as unclear, which never locks",
    "stranger": "a stranger who knows the PIN",
    "one_digit_wrong": "the right person, one digit wrong",
    "noise": "silence and noise",
}


def print_people(people: Sequence[Person]) -> None:
    """Who is enrolled, who has a PIN, who is locked out, and why each was last refused."""
    rows = (
        [
            *(p.name, f"{p.seconds:.1f} s", p.band, "yes" if p.has_pin else "no"),
            f"for {math.ceil(p.locked_seconds / 60)} min" if p.locked_seconds else "no",
        ]
        for p in people
    )
    print_table(["name", "speech", "band", "PIN", "locked"], rows)
    if refusals := [
        [
            p.name,
            time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(p.refused_at)),
            "; ".join(REASONS.get(reason, reason) for reason in p.refused_for),
        ]
        for p in people
        if p.refused_for
    ]:
        print_table(["name", "last refused", "why"], refusals, left=3)
    if old := [[p.name] for p in people if p.enrol_again]:
        title = "Enrolled by release 1. Enrol them again with --replace, for other channels."
        print_table(["name"], old, title)


def print_pairings(pairings: Sequence["Pairing"]) -> None:
    """A row for each channel of enrolment, and a column for each channel of trial."""
    cells = {
        (p.enrolment, p.trial): f"{p.owners.percent:.1f} / {p.strangers.percent:.2f}"
        for p in pairings
    }
    rows = ([first, *(cells[first, second] for second in CHANNELS)] for first in ENROLMENTS)
    owners, strangers = pairings[0].genuine.size, pairings[0].impostor.size
    title = f"Per cent let in, of {owners:,} owners' / {strangers:,} strangers' trials"
    print_table(["enrolled on", *CHANNELS], rows, title)
    print_table(
        PLACES, [[cells[place, place] for place in PLACES]], "All enrolled and tried in the", left=0
    )


def print_methods(results: Sequence["SpeakerEvaluation"]) -> None:
    """A row for each method of verifying a voice."""
    rows = (
        [r.method, str(r.dimension), *(f"{x:.2f}" for x in (r.eer, r.gar_at_far_1, r.seconds))]
        for r in results
    )
    first = results[0]
    title = f"{first.genuine.size:,} genuine and {first.impostor.size:,} impostor trials"
    print_table(["method", "dimensions", "EER %", "accepted at 1% FAR", "CPU s"], rows, title)


def print_pins(result: "PinEvaluation") -> None:
    """The error of the words alone, and how often each kind of trial passed."""
    print(f"Words alone: equal error rate {result.eer:.2f}% in {result.genuine.size:,} recordings")
    if rows := [
        [_TRIALS[kind], f"{own.passed:,}", f"{own.trials:,}", f"{own.percent:.2f}"]
        for kind, own in result.checks.items()
    ]:
        print_table(["", "passed", "trials", "%"], rows, "Four digits, each person enrolled alone")
