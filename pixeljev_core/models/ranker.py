"""The small networks that turn an element's features into a score."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pixeljev_core.models.packaged import Weights

Columns = Mapping[str, ArrayLike]
"""Each feature, by name: a number for each row, or one for all."""


def as_matrix(columns: Columns, count: int) -> NDArray[np.float32]:
    """A row for each element, and the features by the order of their names."""
    matrix = np.empty((len(columns), count), np.float32)
    for place, name in enumerate(sorted(columns)):
        matrix[place] = columns[name]
    return matrix.T


class Ranker:
    """The mean of several perceptrons, as one wide one. Nothing fitting has the score 0."""

    def __init__(self, weights: Weights, stage: str) -> None:
        names = ("hidden", "hidden_bias", "output", "direct", "bias")
        self._layers = [weights.tensors[f"{stage}.{name}"] for name in names]

    def __call__(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        hidden, hidden_bias, output, direct, bias = self._layers
        # BLAS would round a row by its place, and wake threads that then fight with torch's.
        units = np.maximum(np.einsum("rf,fh->rh", features, hidden) + hidden_bias, 0)
        scores = np.einsum("rh,h->r", units, output) + np.einsum("rf,f->r", features, direct)
        return np.asarray(scores + bias, float)
