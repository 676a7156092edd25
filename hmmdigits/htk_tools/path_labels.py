"""Paths through a graph, written as HVite writes them: as labels, and as a lattice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hmmdigits.audio.ticks import TICKS
from hmmdigits.htk.labels import Label, Labelling
from hmmdigits.htk.model_list import split_triphone
from hmmdigits.htk.slf import Lattice, Link, Node
from hmmdigits.language.lexicon import Lexicon
from hmmdigits.search.path import Path, Segment, WordSegment

STYLE_LETTERS = "NCSTWMX"

_Column = tuple[str, float | None]


@dataclass(frozen=True, slots=True)
class LabelStyle:
    """The options -m, -f and -o."""

    models: bool = False
    states: bool = False
    letters: str = ""

    def labels(self, path: Path, period: int) -> Labelling:
        """A path's labels, for frames `period` ticks apart."""
        inset = period // 2 if "C" in self.letters else 0
        labels = []
        for word in path.words:
            for segment, more in self._rows(path, word):
                name, score = self._column(segment)
                start = segment.first * period + inset
                end = max(start, segment.end * period - inset)
                label = Label(name, start, end, score, tuple(more))
                labels.append(
                    replace(label, start=None, end=None) if "T" in self.letters else label
                )
        return tuple(labels)

    def _rows(self, path: Path, word: WordSegment) -> list[tuple[Segment, list[_Column]]]:
        if not (self.models or self.states):
            whole = Segment(word.entry.output, word.first, word.end, word.score)
            return [(whole, [])] if whole.name else []
        rows: list[tuple[Segment, list[_Column]]] = []
        for unit in word.units:
            if "X" in self.letters:
                unit = unit._replace(name=split_triphone(unit.name)[1])
            visits = path.visits(unit) if self.states else [unit]
            if not self.models:
                visits = [v._replace(name=f"{unit.name}[{v.name[1:]}]") for v in visits]
                if rows:  # The state before pays for entering this unit, or for skipping it.
                    before, entry = rows.pop()[0], unit.score - sum(v.score for v in visits)
                    rows.append((before._replace(score=before.score + entry), []))
            named = self.states and self.models and "M" not in self.letters
            rows += [(v, [self._column(unit)] * (named and not n)) for n, v in enumerate(visits)]
        if rows and "W" not in self.letters:
            bias = word.bias - word.entry.pronunciation.log_probability
            shown = "S" not in self.letters and abs(bias) > 1e-9
            rows[0][1].append((word.entry.word or "", bias if shown else None))
        return rows

    def _column(self, segment: Segment) -> _Column:
        frames, score = segment.end - segment.first, segment.score
        if "N" in self.letters:
            score = score / frames if frames else 0.0
        return segment.name, None if "S" in self.letters else score


def lattice_of(
    paths: Sequence[Path], lexicon: Lexicon, period: int, scale: float, penalty: float
) -> Lattice:
    """A tree of the paths, joined at the end. Words sit where they end; `l` is unscaled."""
    nodes, links, lasts = [Node(None, 0.0)], [], []
    following: dict[tuple[int, Node], int] = {}

    def unscaled(bias: float) -> float:
        return round(bias / scale, 4) + 0.0 if scale else 0.0

    for path in paths:
        at = 0
        for word in path.words:
            name, said = word.entry.word or "", word.entry.pronunciation
            node = Node(name, word.end * period / TICKS, lexicon[name].index(said) + 1)
            if (at, node) not in following:
                following[at, node] = len(nodes)
                language = unscaled(word.bias - penalty - said.log_probability)
                links.append(Link(at, len(nodes), language, round(word.score - word.bias, 2)))
                nodes.append(node)
            at = following[at, node]
        unpaid = path.graph.biases[path.arcs].sum() - sum(word.bias for word in path.words)
        lasts.append((at, unscaled(float(unpaid))))
    links += [Link(at, len(nodes), language, 0.0) for at, language in lasts]
    header = {"lmscale": f"{scale:.2f}", "wdpenalty": f"{penalty:.2f}"}
    return Lattice((*nodes, Node(None, nodes[-1].time)), tuple(links), header)
