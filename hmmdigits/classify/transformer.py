"""The fixed-length vectors as a scikit-learn transformer, for pipelines of your own."""

from collections.abc import Iterable
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from hmmdigits.audio.read import read_audio
from hmmdigits.audio.sound import Audio
from hmmdigits.base.errors import InputError
from hmmdigits.classify.windows import WINDOWS, attributes, front_end_for, measure_word, word_of
from hmmdigits.features.export import column_names
from hmmdigits.features.recordings import Source, as_source


def _recordings(table: Any) -> Iterable[Any]:
    if isinstance(table, str | PathLike | bytes):
        raise InputError("this is one recording, not a sequence of them.", "Put it in a list.")
    rows = table.to_numpy() if hasattr(table, "to_numpy") else table  # A data frame yields names.
    return (r[0] if isinstance(r, np.ndarray | list | tuple) and len(r) == 1 else r for r in rows)


class DynamicWindows(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns recordings of one word into rows of 25 x `coefficients` attributes. It learns nothing.

    A recording is a path, a file's bytes, an `Utterance`, an `Audio`, or samples at `rate`. They
    come in a sequence, or in a table of one column.
    """

    def __init__(
        self, features: str = "mfcc", coefficients: int = 13, rate: int = 16_000, trim: bool = True
    ) -> None:
        self.features, self.coefficients, self.rate, self.trim = features, coefficients, rate, trim

    def fit(self, X: object = None, y: object = None) -> Self:
        """Check the settings."""
        front_end_for(self.features, self.coefficients, self.rate)
        return self

    def transform(self, X: Iterable[Source | ArrayLike]) -> np.ndarray:
        """The (recordings, attributes) table."""
        front_end = front_end_for(self.features, self.coefficients, self.rate)
        words = (word_of(self._audio(item), self.rate, self.trim) for item in _recordings(X))
        return attributes(front_end, [measure_word(self.features, self.rate, w) for w in words])

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Names such as `w03_c1`: the window, then the coefficient."""
        names = column_names(front_end_for(self.features, self.coefficients, self.rate))
        return np.array([f"w{n + 1:02}_{name}" for n in range(WINDOWS) for name in names], object)

    def _audio(self, item: Source | ArrayLike) -> Audio:
        source = as_source(item, self.rate)
        if isinstance(source, Audio):
            return source
        if isinstance(source, str | PathLike | bytes):
            return read_audio(source)
        return read_audio(source.path, source.start, source.end)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False  # That would mean any table of numbers.
        tags.transformer_tags.preserves_dtype = []
        return tags
