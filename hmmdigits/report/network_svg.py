"""Draw a word network from left to right. Skips and loops pass round the words, in lanes.

pygraphviz would add 110 MB to every install, and Graphviz takes 20 s on a random network of 100
words and 540 arcs, where this takes 3 ms.
"""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from html import escape
from statistics import fmean

from hmmdigits.language.graphs import distances, postorder
from hmmdigits.language.network import WordNetwork

# More than this cannot be read on a page.
_MAX_BOXES, _MAX_ARCS, _MAX_LINES, _MAX_LETTERS = 150, 600, 12, 24
# In pixels, to suit letters of 14.
_LINE, _LETTER, _DOT, _GAP, _GUTTER, _LANE, _MARGIN = 20, 9, 10, 14, 48, 12, 16
_INK, _ARC, _LOOP, _FILL = "#1f2933", "#66788a", "#b45309", "#e8f0fb"


@dataclass(slots=True, eq=False)
class _Box:
    """A junction, or words that can replace each other. (x, y) is the middle of its left side."""

    lines: list[str]
    sources: list["_Box"] = field(default_factory=list)
    column: int = 0
    x: float = 0
    y: float = 0
    width: float = _DOT

    @property
    def height(self) -> float:
        return len(self.lines) * _LINE + _DOT


def network_svg(network: WordNetwork) -> str:
    """An SVG element, for a file or an HTML page. Of a very large network it shows the start."""
    boxes, hidden = _boxes(network)
    columns = _lay_out(boxes)
    # How far up and down each column's boxes, and then its lanes, reach.
    above = [column[0].y - column[0].height / 2 for column in columns]
    below = [column[-1].y + column[-1].height / 2 for column in columns]
    arcs = [(source, box) for box in boxes for source in box.sources]
    arcs.sort(key=lambda arc: abs(arc[1].column - arc[0].column))
    shapes = [_arc(source, target, above, below) for source, target in arcs]
    shapes += map(_box, boxes)

    top, bottom = min(above) - _MARGIN, max(below) + _MARGIN
    width = boxes[-1].x + boxes[-1].width + _GUTTER
    if hidden:
        note = f"{hidden:,} more nodes are not drawn."
        shapes.append(f'<text x="{_MARGIN}" y="{bottom + _DOT:g}" fill="{_INK}">{note}</text>')
        bottom, width = bottom + _LINE + _DOT, max(width, len(note) * _LETTER)
    size = f'width="{width:g}" height="{bottom - top:g}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" font-size="14" '
            f'font-family="sans-serif" viewBox="0 {top:g} {width:g} {bottom - top:g}">',
            "<title>Word network</title>",
            f'<rect y="{top:g}" {size} fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _boxes(network: WordNetwork) -> tuple[list[_Box], int]:
    """The boxes, each after its sources unless in a loop, and the count of nodes left out."""
    leaving, entering = network.links()
    groups: dict[object, list[int]] = defaultdict(list)
    for node in distances(leaving, [0]):
        neighbours = frozenset(entering[node]), frozenset(leaving[node])
        groups[node if network.nodes[node] is None else neighbours].append(node)

    shown: dict[int, list[int]] = {}  # A group's first node stands for it.
    arcs = 0
    for first, *others in groups.values():
        arcs += len(shown.keys() & entering[first]) + len(shown.keys() & leaving[first])
        if len(shown) == _MAX_BOXES or arcs > _MAX_ARCS:
            break
        shown[first] = [first, *others]

    boxes = {
        first: _Box(_lines([word for node in group if (word := network.nodes[node]) is not None]))
        for first, group in shown.items()
    }
    for first, box in boxes.items():
        box.sources = [boxes[node] for node in entering[first] if node in boxes]
    backwards = [list(reversed(targets)) for targets in leaving]  # Keeps the grammar's order.
    order = postorder(backwards, [0], set(range(len(leaving))) - shown.keys())
    hidden = len(network.nodes) - sum(map(len, shown.values()))
    return [boxes[node] for node in reversed(order)], hidden


def _lines(words: list[str]) -> list[str]:
    if len(words) > _MAX_LINES:
        words = [*words[: _MAX_LINES - 2], f"… {len(words) - _MAX_LINES + 2:,} more"]
    return [word if len(word) <= _MAX_LETTERS else word[: _MAX_LETTERS - 1] + "…" for word in words]


def _lay_out(boxes: list[_Box]) -> list[list[_Box]]:
    """Place each box one column past its furthest source, and sort `boxes` by column."""
    columns: list[list[_Box]] = []
    placed = set()
    for box in boxes:
        box.column = max(
            (source.column + 1 for source in box.sources if source in placed), default=0
        )
        placed.add(box)
        if box.column == len(columns):
            columns.append([])
        columns[box.column].append(box)
    boxes.sort(key=lambda box: box.column)

    x = _MARGIN
    for column in columns:
        column.sort(
            key=lambda box: fmean([s.y for s in box.sources if s.column < box.column] or [0])
        )
        lines = [line for box in column for line in box.lines]
        width = max(map(_letters, lines)) * _LETTER + 2 * _DOT if lines else _DOT
        y = -(sum(box.height + _GAP for box in column) - _GAP) / 2
        for box in column:
            box.x, box.y, box.width = x, y + box.height / 2, width
            y += box.height + _GAP
        x += width + _GUTTER
    return columns


def _letters(text: str) -> int:
    """Roughly how many letters wide a text is."""
    spacing = (letter for letter in text if unicodedata.category(letter) != "Mn")
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in spacing)


def _arc(source: _Box, target: _Box, above: list[float], below: list[float]) -> str:
    """Draw an arc. One that passes columns takes the nearest free lane over or under them."""
    x0, y0, x1, y1 = source.x + source.width, source.y, target.x, target.y
    bend, colour = _GUTTER / 2, _ARC
    if target.column == source.column + 1:
        path = _curve(x0, y0, x1, y1)
    elif target.column > source.column:
        span = range(source.column + 1, target.column)
        lane = _take_lane(below, span, 1) if y0 + y1 > 0 else _take_lane(above, span, -1)
        path = f"{_curve(x0, y0, x0 + _GUTTER, lane)}H{x1 - _GUTTER:g}"
        path += _curve(x1 - _GUTTER, lane, x1, y1)
    else:
        lane, colour = _take_lane(below, range(target.column, source.column + 1), 1), _LOOP
        path = f"C{x0 + bend:g} {y0:g} {x0 + bend:g} {lane:g} {x0:g} {lane:g}H{x1:g}"
        path += f"C{x1 - bend:g} {lane:g} {x1 - bend:g} {y1:g} {x1:g} {y1:g}"
    return f'<path d="M{x0:g} {y0:g}{path}" fill="none" stroke="{colour}"/>'


def _take_lane(reach: list[float], span: range, direction: int) -> float:
    lane = direction * (max(direction * reach[column] for column in span) + _LANE)
    reach[span.start : span.stop] = [lane] * len(span)
    return lane


def _curve(x0: float, y0: float, x1: float, y1: float) -> str:
    middle = (x0 + x1) / 2
    return f"C{middle:g} {y0:g} {middle:g} {y1:g} {x1:g} {y1:g}"


def _box(box: _Box) -> str:
    x, y, middle, top = box.x, box.y, box.x + box.width / 2, box.y - box.height / 2
    shapes = [f'<path d="M{x:g} {y:g}l-7 -4v8z" fill="{_ARC}"/>'] if box.sources else []
    if not box.lines:
        shapes.append(f'<path d="M{x:g} {y:g}h{box.width:g}" stroke="{_ARC}"/>')
        shapes.append(f'<circle cx="{x + _DOT / 2:g}" cy="{y:g}" r="{_DOT / 2:g}" fill="{_INK}"/>')
        return "".join(shapes)
    shapes.append(
        f'<rect x="{x:g}" y="{top:g}" width="{box.width:g}" height="{box.height:g}" rx="6" '
        f'fill="{_FILL}" stroke="{_ARC}"/>'
    )
    for row, line in enumerate(box.lines, 1):
        text = escape("".join(c if c.isprintable() or c in "\u200c\u200d" else "�" for c in line))
        place = f'x="{middle:g}" y="{top + row * _LINE:g}"'
        shapes.append(f'<text {place} text-anchor="middle" fill="{_INK}">{text}</text>')
    return "".join(shapes)
