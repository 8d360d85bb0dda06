"""Forward and backward passes through a small torch tanh network, in NumPy and on the same memory.

At these sizes torch spends most of its time on dispatch and on building a graph, and this spends none.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import torch

from uav_core.kernel import Array


class Mlp:
    """Hidden tanh layers, then one linear head or several side by side. Arrays are [feature, sample]."""

    def __init__(self, modules: Iterable[object], heads: int = 1) -> None:
        linears = [module for module in modules if isinstance(module, torch.nn.Linear)]
        self._parameters = [parameter for layer in linears for parameter in (layer.weight, layer.bias)]
        self._gradients = [torch.zeros_like(parameter) for parameter in self._parameters]
        self.arrays = [parameter.detach().numpy() for parameter in self._parameters]
        slopes = [gradient.numpy() for gradient in self._gradients]
        layers = list(zip(self.arrays[::2], self.arrays[1::2], slopes[::2], slopes[1::2]))
        self._hidden, self._heads = layers[:-heads], layers[-heads:]
        self._inputs: list[Array] = []

    def __call__(self, values: Array) -> list[Array]:
        self._inputs = [values]
        for weight, bias, _, _ in self._hidden:
            values = weight @ values
            values += bias[:, None]
            self._inputs.append(np.tanh(values, out=values))
        return [weight @ values + bias[:, None] for weight, bias, _, _ in self._heads]

    def backward(self, slopes: list[Array], learn: bool) -> Array:
        """Carry the loss's slopes at the last call's outputs back: into `.grad` if `learn`, else to the inputs."""
        layers = self._heads
        for depth in range(len(self._hidden), -1, -1):
            values = self._inputs[depth]
            for (_, _, weight_slope, bias_slope), slope in zip(layers, slopes) if learn else ():
                np.matmul(slope, values.T, out=weight_slope)
                slope.sum(axis=1, out=bias_slope)
            if depth == 0 and learn:
                break
            back = np.dot(layers[0][0].T, slopes[0])
            for layer, slope in zip(layers[1:], slopes[1:]):
                back += np.dot(layer[0].T, slope)
            if depth > 0:  # tanh' = 1 - tanh^2, worked out in the activations' own memory
                np.square(values, out=values)
                back *= np.subtract(1, values, out=values)
                layers = [self._hidden[depth - 1]]
            slopes = [back]
        return slopes[0]

    def attach_gradients(self) -> None:
        for parameter, gradient in zip(self._parameters, self._gradients):
            parameter.grad = gradient

    def follow(self, leader: Mlp, tau: float) -> None:
        """Polyak averaging."""
        for own, other in zip(self.arrays, leader.arrays):
            own += tau * (other - own)
