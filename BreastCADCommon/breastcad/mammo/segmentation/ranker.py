"""A small network that tells, from a candidate outline's description, how well it will match the true one."""

import warnings
from dataclasses import dataclass

import numpy as np

from breastcad.image import Array

_HIDDEN_UNITS = 32
_EPOCHS = 20


@dataclass(frozen=True, eq=False)
class Ranker:
    """One hidden layer of rectified units."""

    lowest: Array
    highest: Array
    """The descriptions seen in training. A sharper image than those must not send the network beyond them."""
    hidden_weights: Array
    hidden_biases: Array
    output_weights: Array

    def merit(self, descriptions: Array) -> Array:
        """Each candidate's expected overlap with the truth, but for a constant."""
        familiar = descriptions.clip(self.lowest, self.highest)
        return np.maximum(familiar @ self.hidden_weights + self.hidden_biases, 0) @ self.output_weights


def fit_ranker(descriptions: Array, overlaps: Array, importance: Array) -> Ranker:
    from sklearn.exceptions import ConvergenceWarning  # Scoring must not import a training library.
    from sklearn.neural_network import MLPRegressor

    lowest, highest = np.percentile(descriptions, [0.1, 99.9], axis=0)
    descriptions = descriptions.clip(lowest, highest)
    mean, spread = descriptions.mean(axis=0), descriptions.std(axis=0) + 1e-6
    network = MLPRegressor(
        hidden_layer_sizes=(_HIDDEN_UNITS,),
        alpha=0.1,
        batch_size=min(256, len(overlaps)),
        learning_rate_init=0.003,
        max_iter=_EPOCHS,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((descriptions - mean) / spread, overlaps, sample_weight=importance / importance.mean())
    weights = network.coefs_[0] / spread[:, None]
    return Ranker(lowest, highest, weights, network.intercepts_[0] - mean @ weights, network.coefs_[1][:, 0])
