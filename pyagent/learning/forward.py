"""Multi-layer perceptrons as rows of one array, so that a kernel can decide with them.

A row holds, for each layer, its weights [input, output] and then its biases. Training sees the
same memory through torch; deciding needs no torch.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from pyagent.arrays import Floats, Ints
from pyagent.jit import vectorised


def parameter_count(sizes: Ints) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes.tolist()))


def initial_weights(sizes: Ints, classes: int, random: np.random.Generator) -> Floats:
    """[class, parameter] uniform in +-1/sqrt(inputs), as torch's Linear starts."""
    layers = [
        random.uniform(-1, 1, (classes, (inputs + 1) * outputs)).astype(np.float32) / inputs**0.5
        for inputs, outputs in pairwise(sizes.tolist())
    ]
    return np.hstack(layers)


def workspace(sizes: Ints) -> Floats:
    return np.zeros((len(sizes), sizes.max()), np.float32)


@vectorised
def forward(weights: Floats, sizes: Ints, inputs: Floats, work: Floats) -> None:
    """Leave one network's outputs in the last row of `work`. Hidden layers are ReLU."""
    _layers(weights, sizes, len(sizes), inputs, work)


@vectorised
def forward_to_one(weights: Floats, sizes: Ints, inputs: Floats, work: Floats) -> Any:
    """The output of a network that has just one. Its last layer is then a dot product."""
    start, width = _layers(weights, sizes, len(sizes) - 1, inputs, work), sizes[-2]
    last, hidden = weights[start:], work[len(sizes) - 2]
    output = last[width]
    for unit in range(width):
        output += last[unit] * hidden[unit]
    return output


@vectorised
def _layers(weights: Floats, sizes: Ints, stop: int, inputs: Floats, work: Floats) -> int:
    """Those before `stop`. Returns where the next one's weights begin."""
    start = 0
    values = inputs
    for layer in range(1, stop):
        width = sizes[layer]
        sums = work[layer, :width]
        biases = weights[start + len(values) * width :]
        for unit in range(width):
            sums[unit] = biases[unit]
        # Four inputs at a time, so that the sums are loaded and stored less often.
        whole = len(values) - len(values) % 4
        for at in range(0, whole, 4):
            a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
            if a != 0 or b != 0 or c != 0 or d != 0:
                first = weights[start + at * width :]
                second, third, fourth = first[width:], first[2 * width :], first[3 * width :]
                for unit in range(width):
                    sums[unit] += (
                        a * first[unit] + b * second[unit] + c * third[unit] + d * fourth[unit]
                    )
        for at in range(whole, len(values)):
            a, first = values[at], weights[start + at * width :]
            for unit in range(width):
                sums[unit] += a * first[unit]
        if layer + 1 < len(sizes):
            for unit in range(width):
                sums[unit] = max(sums[unit], np.float32(0))
        start += (len(values) + 1) * width
        values = sums
    return start
