"""Random numbers with one stream for each vehicle, so that a flight does not depend on its batch."""

from __future__ import annotations

import numpy as np

from uav_core.kernel import kernel
from uav_core.struct import Struct


class Stream(Struct):
    bits: np.uint64


@kernel
def uniform(stream: Stream) -> float:
    """A number in [0, 1), by SplitMix64."""
    stream.bits += np.uint64(0x9E3779B97F4A7C15)
    bits = stream.bits
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def normal(stream: Stream) -> float:
    """Nearly normal, with unit variance and tails that end at 3.5."""
    return (uniform(stream) + uniform(stream) + uniform(stream) + uniform(stream) - 2) * 3**0.5
