"""The report's bars, confusion matrix and training curve."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from string import ascii_uppercase

from hmmdigits.acoustic.model import Pass
from hmmdigits.report.page_html import table, text
from hmmdigits.scoring.alignment import Pair
from hmmdigits.scoring.counts import Counts

OPEN_BARS = 12  # The rest fold away.
_MATRIX_WORDS, _LISTED = 30, 30
_CURVE_HEIGHT = 180


def error_bars(heading: str, rows: Sequence[tuple[str, Counts]]) -> str:
    """Word error for each row, whose name is HTML."""
    most = max((counts.error_rate for _, counts in rows), default=0) or 1

    def cells(name: str, counts: Counts) -> list[str]:
        bar = f'<span class="bar" style="width:{100 * counts.error_rate / most:.1f}%"></span>'
        return [name, bar, f"{counts.error_rate:.1f}%", f"{counts.errors:,}/{counts.total:,}"]

    header, lines = [heading, "", "Error", "Words"], [cells(*row) for row in rows]
    shown, rest = table(header, lines[:OPEN_BARS], "bars"), lines[OPEN_BARS:]
    more = f"<details><summary>{len(rest):,} more</summary>{table(header, rest, 'bars')}</details>"
    return shown + more * bool(rest)


def confusion_matrix(confusions: Counter[Pair], words: Sequence[str]) -> str:
    """Said against heard; with many words, a list of the commonest confusions."""
    errors = [(pair, count) for pair, count in confusions.most_common() if pair[0] != pair[1]]
    if len(words) > _MATRIX_WORDS:
        listed = (
            [text(said or "(extra)"), text(heard or "(missed)"), f"{count:,}"]
            for (said, heard), count in errors[:_LISTED]
        )
        return table(["Said", "Heard", "Times"], listed)

    def cell(said: str | None, heard: str | None) -> str:
        count = confusions[said, heard]
        if not count or said == heard:
            return f'<span class="{"hit" if count else "none"}">{count or "·"}</span>'
        heat = 10 + 40 * count / errors[0][1]
        return f'<span class="miss" style="--heat:{heat:.0f}%">{count}</span>'

    columns, spoken = [*words, None], {said for said, _ in confusions}
    rows = (
        [text(said) if said else "<i>extra</i>", *(cell(said, heard) for heard in columns)]
        for said in columns
        if said in spoken
    )
    return table(["", *map(text, words), "<i>missed</i>"], rows, "matrix")


def training_curve(curves: Sequence[Sequence[Pass]]) -> str:
    """Log likelihood by pass, one line a model. The stages named are those of the longest."""
    longest = max(curves, key=len)
    values = [point.log_likelihood for curve in curves for point in curve]
    low, high = min(values), max(values)

    def place(number: int, point: Pass) -> tuple[str, str]:
        height = (point.log_likelihood - low) / (high - low or 1)
        return f"{100 * (number + 0.5) / len(longest):.2f}%", f"{94 - 88 * height:.2f}%"

    shapes, stages, at = [], [], 0
    for number, (stage, run) in enumerate(groupby(point.stage for point in longest), 1):
        passes = len(list(run))
        left, width = 100 * at / len(longest), 100 * passes / len(longest)
        band = "band" if number % 2 else "gap"
        letter = ascii_uppercase[(number - 1) % len(ascii_uppercase)]
        shapes.append(f'<rect class="{band}" x="{left:.2f}%" width="{width:.2f}%" height="92%"/>')
        shapes.append(f'<text x="{left + width / 2:.2f}%" y="100%" class="stage">{letter}</text>')
        stages.append(f"<li><b>{letter}</b> {text(stage)}</li>")
        at += passes
    plot = []
    for curve in curves:  # In per cent, so that the drawing fits any width and the type stays put.
        places = [place(*point) for point in enumerate(curve)]
        for (x1, y1), (x2, y2) in zip(places[:1] + places, places, strict=False):
            plot.append(f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>')
            plot.append(f'<circle cx="{x2}" cy="{y2}" r="2.5"/>')
    return (
        f'<div class="curve"><div class="axis"><span>{high:.1f}</span><span>{low:.1f}</span></div>'
        f'<svg height="{_CURVE_HEIGHT}" role="img" aria-label="Log likelihood by pass">'
        f'{"".join(shapes)}<svg height="92%">{"".join(plot)}</svg></svg></div>'
        f'<ol class="stages">{"".join(stages)}</ol>'
    )
