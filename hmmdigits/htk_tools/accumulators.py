"""What a pass of HERest gathers, and HTK's files of it: accumulators (.acc) and occupancies."""

import struct
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath, read_bytes, replacing
from hmmdigits.htk.error_numbers import htk_error
from hmmdigits.htk.model_set import Hmm, ModelPart, ModelSet, PackedSet
from hmmdigits.htk.model_writer import quoted
from hmmdigits.htk.models import MAX_BYTES
from hmmdigits.language.escapes import split_fields
from hmmdigits.training.statistics import Statistics
from hmmdigits.training.update import deviations, occupancy, pooled

_END_MARK = 123456  # HTK writes this after each model's sums.


@dataclass(slots=True, eq=False)
class Accumulators:
    """The statistics of a model set, and how often each of its physical models occurred."""

    models: ModelSet
    packed: PackedSet
    statistics: Statistics
    parameters: str  # The letters of -u. Without m or v, a file lacks those sums.
    examples: Counter[Hmm] = field(default_factory=Counter)

    def occupancy_text(self) -> str:
        """The file of HERest's -s: each model's examples, and the frames of each of its states."""
        frames, lines = occupancy(self.packed.hmms, self.statistics), []
        for number, hmm in enumerate(self.models.physical(), 1):
            name = quoted(self.models.macros[hmm].name)
            own = "".join(f" {frames[self.packed.rows[state]]:10f}" for state in hmm.states)
            lines.append(f"{number:4} {name:>14} {self.examples[hmm]:4} {own}\n")
        return "".join(lines)

    def write(self, path: StrPath, order: str, respell: Callable[[str], str]) -> None:
        """Write HTK's accumulator file. In it, shared parts have their pooled sums, once."""
        counts, offsets, squares = deviations(self.packed.hmms, self.statistics)
        sums = [np.dstack([own, counts]) for own in (offsets, squares)]
        if (ties := self.packed.ties()) is not None:
            sums = [pooled(own, tied) for own, tied in zip(sums, ties, strict=True)]
        weights, seen = np.column_stack([counts, counts.sum(axis=1)]), set[ModelPart]()
        with replacing(path) as file:
            for hmm in self.models.physical():
                file.write(f"{respell(quoted(self.models.macros[hmm].name))}\n".encode())
                file.write(struct.pack(order + "i", self.examples[hmm]))
                for table, index in self._layout(hmm, seen, weights, sums):
                    file.write(table[index].astype(order + "f4").tobytes())
                if hmm.matrix not in seen:
                    seen.add(hmm.matrix)
                    moves = self._moves(hmm)
                    file.write(np.vstack([moves, moves.sum(axis=1)]).astype(order + "f4").tobytes())
                file.write(struct.pack(order + "i", _END_MARK))
            totals = self.statistics.log_likelihood, self.statistics.frames
            file.write(struct.pack(order + "fi", *totals))

    def add(self, path: StrPath, order: str, encoding: str | None) -> None:
        """Add an accumulator file that was made from the same models, here or by HTK."""
        data, at = read_bytes(path, MAX_BYTES), 0
        states, components, size = self.packed.hmms.mixtures.means.shape
        weights = np.zeros((states, components + 1))
        sums, seen = list(np.zeros((2, states, components, size + 1))), set[ModelPart]()

        def take(kind: str, count: int) -> np.ndarray:
            nonlocal at
            values = np.frombuffer(data, order + kind, count, at)
            at += values.nbytes
            if not np.isfinite(values).all():
                raise ValueError
            return values

        waiting = {self.models.macros[hmm].name: hmm for hmm in self.models.physical()}
        try:
            while waiting:
                end = data.index(b"\n", at)
                (name,) = split_fields(data[at:end].decode(encoding or "utf-8"), encoding)
                hmm, at = waiting.pop(name), end + 1
                self.examples[hmm] += int(take("u4", 1)[0])
                for table, index in self._layout(hmm, seen, weights, sums):
                    table[index] = take("f4", len(table[index]))
                if hmm.matrix not in seen:
                    seen.add(hmm.matrix)
                    moves = self._moves(hmm)
                    moves += take("f4", moves.size + len(moves))[: moves.size].reshape(moves.shape)
                if take("i4", 1)[0] != _END_MARK:
                    raise ValueError
            self.statistics.log_likelihood += float(take("f4", 1)[0])
            self.statistics.frames += int(take("u4", 1)[0])
            if at != len(data) or weights.min() < 0 or self.statistics.transitions.min() < 0:
                raise ValueError
        except (ValueError, KeyError, InputError) as error:
            problem = "these are not binary accumulators of these models, or they are cut off."
            remedy = "Make them with HERest -p from the same models, list, config and -u."
            raise htk_error(7150, problem, remedy, path) from error
        self._add_sums(weights[:, :-1], sums)

    def _add_sums(self, counts: np.ndarray, sums: list[np.ndarray]) -> None:
        """Undo `deviations`. Pooled sums are shared out by occupancy, and so pool to the same."""
        ties, mixtures = self.packed.ties(), self.packed.hmms.mixtures
        spread = []
        for own, tied in zip(sums, (None, None) if ties is None else ties, strict=True):
            total = pooled(counts, tied)
            share = np.divide(counts, total, np.zeros_like(counts), where=total > 0)
            spread.append(pooled(own[..., :-1], tied) * share[..., None])
        means = mixtures.means - mixtures.centre
        linear = spread[0] + counts[..., None] * means
        found = counts, linear, spread[1] + means * (linear + spread[0])
        for total, more in zip(self.statistics.moments(means.shape[2]), found, strict=True):
            total += more

    def _layout(
        self, hmm: Hmm, seen: set[ModelPart], weights: np.ndarray, sums: list[np.ndarray]
    ) -> Iterator[tuple[np.ndarray, tuple[int, int | list[int]]]]:
        """Where each of a model's vectors belongs, in the file's order. Each ends in a count."""
        for state in hmm.states:
            if state in seen:
                continue
            seen.add(state)
            row = self.packed.rows[state]
            yield weights, (row, [*range(len(state.weights)), -1])
            for column, gaussian in enumerate(state.gaussians):
                parts = (gaussian.mean, gaussian.variance) if gaussian else (None, None)
                for letter, table, part in zip("mv", sums, parts, strict=True):
                    if letter in self.parameters and part not in seen:
                        seen.update(filter(None, [part]))
                        yield table, (row, column)

    def _moves(self, hmm: Hmm) -> np.ndarray:
        """The counts of a model's transitions, as a view."""
        first = self.packed.hmms.first_slots[self.packed.matrices[hmm.matrix]]
        matrix = hmm.matrix.array
        return self.statistics.transitions[first:][: matrix.size].reshape(matrix.shape)
