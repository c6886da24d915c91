"""The paper's block: a small neural network, with one hidden layer of rectified units."""

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.data import Ragged
from palace_plugins.classifiers.blocks import unfitted
from palace_plugins.classifiers.feature_blocks import FeatureBlocks, Lesson

BATCH = 32
LEAST_STEPS = 100
RATE = 0.03
DECAY = 1.0
"""The penalty on the squared weights, beside the loss summed over a pair's rows."""


class NeuralBlocks(FeatureBlocks):
    hidden: int = 16
    epochs: int = 40
    layers: Ragged = unfitted()
    """For each block: a row of `hidden` weights for each input, the hidden biases, the output weights,
    and a row that starts with the output's bias.
    """

    def learn(self, lesson: Lesson) -> Floats:
        (count, width), random = lesson.features.shape, lesson.random
        # One scale for all features, so that a pixel that barely varies stays unimportant.
        centre = lesson.features.mean(axis=0)
        features = np.ones((count, width + 1))
        features[:, :width] = lesson.features - centre
        scale = np.sqrt(np.square(features[:, :width]).sum() / count) / 4 or 1.0
        features[:, :width] /= scale
        layers = random.normal(0, 0.25, (width + 3, self.hidden))
        layers[width], layers[-1] = 0, 0
        batch = min(BATCH, count)
        steps = max(self.epochs * count // batch, LEAST_STEPS)
        order = random.permuted(np.tile(np.arange(count), (steps * batch // count + 1, 1)), axis=1)
        batches = order.ravel()[: steps * batch].reshape(steps, batch)
        _adam(layers, features, lesson.signs, lesson.weights, batches, DECAY / count, RATE)
        # Fold the scaling and the projection into the first layer.
        weights = layers[:width] / scale
        layers[width] -= centre @ weights
        if lesson.projection is not None:
            weights = lesson.projection @ weights
            layers[width] -= lesson.centre @ weights
        return np.concatenate([weights, layers[width:]])

    def keep(self, places: Ints, added: list[Floats]) -> None:
        self.layers = Ragged.of([self.layers.sample(place) for place in places] + added)

    def margin(self, place: int, columns: Floats) -> Floats:
        block = self.layers.sample(place)
        return np.maximum(columns @ block[:-3] + block[-3], 0) @ block[-2] + block[-1, 0]


@compiled
def _adam(
    layers: Floats, features: Floats, signs: Floats, weights: Floats, batches: Ints, decay: float, rate: float
) -> None:
    """Minimise the squared hinge loss by Adam (Kingma and Ba, 2015), at a rate that falls linearly to 0."""
    (steps, batch), width, hidden = batches.shape, features.shape[1], layers.shape[1]
    inputs, units = np.empty((batch, width)), np.empty((batch, hidden))
    gradient = np.zeros(layers.shape)
    values, slopes = layers.reshape(layers.size), gradient.reshape(layers.size)
    mean, square = np.zeros(layers.size), np.zeros(layers.size)
    for step in range(steps):
        for a in range(batch):
            source = features[batches[step, a]]
            for column in range(width):
                inputs[a, column] = source[column]
        np.dot(inputs, layers[:width], units)
        for unit in range(hidden):
            gradient[width, unit] = 0.0
        gradient[width + 1, 0] = 0.0
        for a in range(batch):
            row, output = batches[step, a], layers[width + 1, 0]
            for unit in range(hidden):
                output += max(units[a, unit], 0.0) * layers[width, unit]
            error = -signs[row] * weights[row] * max(1 - signs[row] * output, 0.0) / batch
            gradient[width + 1, 0] += error
            for unit in range(hidden):
                active = error if units[a, unit] > 0 else 0.0
                gradient[width, unit] += active * units[a, unit]
                units[a, unit] = active * layers[width, unit]
        np.dot(inputs.T, units, gradient[:width])
        size = rate * (1 - step / steps) * np.sqrt(1 - 0.99 ** (step + 1)) / (1 - 0.9 ** (step + 1))
        for at in range(len(values)):
            # Flushed, since a dead unit's weights would decay into denormal numbers, which are slow.
            value = values[at] if abs(values[at]) > 1e-30 else 0.0
            slope = slopes[at] + decay * value
            mean[at] = 0.9 * mean[at] + 0.1 * slope + 1e-100
            square[at] = 0.99 * square[at] + 0.01 * slope * slope + 1e-100
            values[at] = value - size * mean[at] / (np.sqrt(square[at]) + 1e-8)
