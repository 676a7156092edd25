"""Speakers, and the measurements of voice and PIN checks, as tables for the terminal."""

import math
from collections.abc import Iterable, Sequence

from hmmdigits.report.tables import print_table
from hmmdigits.verify.evaluate import SpeakerEvaluation
from hmmdigits.verify.pin_evaluate import PinEvaluation
from hmmdigits.verify.store import Person

_TRIALS = {
    "right": "the right person, the right PIN",
    "right_digits_only": "  by the digits alone",
    "right_voice_only": "  by the voice alone",
    "stranger": "a stranger who knows the PIN",
    "one_digit_wrong": "the right person, one digit wrong",
    "noise": "silence and noise",
}


def print_people(people: Iterable[Person]) -> None:
    """Who is enrolled, who has a PIN and who is locked out."""
    rows = (
        [
            *(p.name, f"{p.seconds:.1f} s", f"{p.rate} Hz", "yes" if p.has_pin else "no"),
            f"for {math.ceil(p.locked_seconds / 60)} min" if p.locked_seconds else "no",
        ]
        for p in people
    )
    print_table(["name", "speech", "heard at", "PIN", "locked"], rows)


def print_methods(results: Sequence[SpeakerEvaluation]) -> None:
    """A row for each method of verifying a voice."""
    rows = (
        [r.method, str(r.dimension), *(f"{x:.2f}" for x in (r.eer, r.gar_at_far_1, r.seconds))]
        for r in results
    )
    first = results[0]
    title = f"{first.genuine.size:,} genuine and {first.impostor.size:,} impostor trials"
    print_table(["method", "dimensions", "EER %", "accepted at 1% FAR", "CPU s"], rows, title)


def print_pins(result: PinEvaluation) -> None:
    """The error of the words alone, and how often each kind of trial passed."""
    print(f"Words alone: equal error rate {result.eer:.2f}% in {result.genuine.size:,} recordings")
    if rows := [
        [_TRIALS[kind], f"{own.passed:,}", f"{own.trials:,}", f"{own.percent:.2f}"]
        for kind, own in result.checks.items()
    ]:
        print_table(["", "passed", "trials", "%"], rows, "Four digits, each person enrolled alone")
