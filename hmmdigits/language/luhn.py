"""The numbers that pass the Luhn check, as those of payment cards do."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise, product

from hmmdigits.language.network import WordNetwork, tidy

_BASE = 10  # The check is on decimal digits.


def _value(digit: str, to_come: int) -> int:
    """Every second digit from the end is doubled, and the two digits of that are added."""
    return int(digit) if to_come % 2 else sum(divmod(2 * int(digit), _BASE))


def luhn_network(digits: str, kinds: Mapping[tuple[str, int], float]) -> WordNetwork:
    """The valid numbers of these digits. `kinds` has a log weight for each start and length.

    There is an empty node for each count of digits to come and each sum so far.
    """
    longest = max(length for _, length in kinds)

    def junction(to_come: int, total: int) -> int:
        return 1 + (longest - to_come) * _BASE + total % _BASE

    nodes: list[str | None] = [None] * junction(-1, 0)
    arcs = []
    for (start, length), weight in kinds.items():
        total = sum(_value(digit, length - n) for n, digit in enumerate(start))
        chain = 0, *range(len(nodes), len(nodes) + len(start)), junction(length - len(start), total)
        arcs += [(a, b, weight * (a == 0)) for a, b in pairwise(chain)]
        nodes += start
    for to_come, total, digit in product(range(longest, 0, -1), range(_BASE), digits):
        arcs.append((junction(to_come, total), len(nodes), 0.0))
        arcs.append((len(nodes), junction(to_come - 1, total + _value(digit, to_come)), 0.0))
        nodes.append(digit)
    return replace(tidy(nodes, arcs, 0, junction(0, 0)), check_digit=True)
