"""Paths through a graph, written as HVite writes them: as labels, and as a lattice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hmmdigits.htk.labels import TICKS, Label, Transcript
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

    def labels(self, path: Path, period: int, window: int) -> Transcript:
        """A path's labels, for frames `period` ticks apart and `window` ticks long."""
        shift = (window - period) // 2 if "C" in self.letters else 0
        labels = []
        for word in path.words:
            for segment, more in self._rows(path, word):
                name, score = self._column(segment)
                start, end = (frame * period + shift for frame in (segment.first, segment.end))
                times = (None, None) if "T" in self.letters else (start, end)
                labels.append(Label(name, *times, score, tuple(more)))
        return tuple(labels)

    def _rows(self, path: Path, word: WordSegment) -> Iterator[tuple[Segment, list[_Column]]]:
        if not (self.models or self.states):
            if word.entry.output:
                yield Segment(word.entry.output, word.first, word.end, word.score), []
            return
        bias = None if "S" in self.letters or abs(word.bias) < 1e-9 else word.bias
        more = [] if "W" in self.letters else [(word.entry.word or "", bias)]
        for unit in word.units:
            if "X" in self.letters:
                unit = unit._replace(name=split_triphone(unit.name)[1])
            visits = path.visits(unit) if self.states else [unit]
            if self.states and not self.models:
                visits = [v._replace(name=f"{unit.name}[{v.name[1:]}]") for v in visits]
            elif self.states and visits and "M" not in self.letters:
                more = [self._column(unit), *more]
            for visit in visits:
                yield visit, more
                more = []

    def _column(self, segment: Segment) -> _Column:
        frames = max(segment.end - segment.first, 1) if "N" in self.letters else 1
        return segment.name, None if "S" in self.letters else segment.score / frames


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
