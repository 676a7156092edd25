"""Tables for the terminal. Users' text is never markup, and piped output is never cropped."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hmmdigits.scoring.alignment import Pair
from hmmdigits.scoring.counts import Counts

_MATRIX_LABELS = 60  # Past this, a list of the commonest confusions says more.
_LISTED = 30  # Such confusions: one screen.


def _text(cell: str) -> Text:
    """Control characters would drive the terminal, so they are spelled out."""
    return Text(
        "".join(c if c >= " " and not "\x7f" <= c < "\xa0" else repr(c)[1:-1] for c in cell)
    )


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], title: str = "", left: int = 1
) -> None:
    """Print whole cells, the first `left` columns flush left and the rest flush right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, name in enumerate(header):
        table.add_column(_text(name), justify="left" if number < left else "right", no_wrap=True)
    for row in rows:
        table.add_row(*map(_text, row))
    console = Console(file=sys.stdout, width=1_000_000, highlight=False)
    if title:
        console.print(_text(title), style="bold")
    console.print(table)
    console.print()


def print_counts(rows: Sequence[tuple[str, Counts]], title: str = "") -> None:
    """Print H, D, S, I, N, %Correct and Accuracy for each named row."""

    def cells(name: str, c: Counts) -> list[str]:
        numbers = (c.hits, c.deletions, c.substitutions, c.insertions, c.total)
        rates = (f"{rate:.2f}" if c.total else "-" for rate in (c.correct, c.accuracy))
        return [name, *map(str, numbers), *rates]

    header = ["", "H", "D", "S", "I", "N", "%Correct", "Accuracy"]
    print_table(header, (cells(*row) for row in rows), title)


def print_confusions(confusions: Counter[Pair]) -> None:
    """Print a matrix of what was said (rows) against what was heard (columns)."""
    labels = sorted({label for pair in confusions for label in pair if label is not None})
    if len(labels) > _MATRIX_LABELS:
        errors = [(pair, count) for pair, count in confusions.most_common() if pair[0] != pair[1]]
        listed = ([a or "(inserted)", b or "(deleted)", str(n)] for (a, b), n in errors[:_LISTED])
        print_table(["said", "heard", "times"], listed, "Confusions: the commonest", left=2)
        return
    spoken = {said for said, _ in confusions}
    columns = [*labels, None]
    rows = (
        [said or "(inserted)", *(str(confusions[said, heard] or ".") for heard in columns)]
        for said in columns
        if said in spoken
    )
    print_table(["", *labels, "(deleted)"], rows, "Confusions: rows were said, columns heard")
