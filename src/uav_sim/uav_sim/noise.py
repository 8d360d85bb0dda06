"""Random numbers with one stream for each vehicle, so that a flight does not depend on its batch."""

from __future__ import annotations

import numpy as np

from uav_core.kernel import Record, kernel


@kernel
def uniform(state: Record) -> float:
    """A number in [0, 1), by SplitMix64 on the record's `rng`."""
    state["rng"] += np.uint64(0x9E3779B97F4A7C15)
    bits = state["rng"]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def normal(state: Record) -> float:
    """Nearly normal, with unit variance and tails that end at 3.5."""
    return (uniform(state) + uniform(state) + uniform(state) + uniform(state) - 2) * 3**0.5
