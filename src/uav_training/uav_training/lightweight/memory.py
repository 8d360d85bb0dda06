"""What an agent can add to the paper's inputs by remembering the last ones: how the obstacles move."""

from __future__ import annotations

import numpy as np

from uav_core.kernel import Array
from uav_training.lightweight.arena import NEAREST, SIGHT

EXTRA_INPUTS = 2 * NEAREST
_TYPICAL_RADIUS, _FASTEST = 1.5, 0.9  # m, and m a step beyond which two sightings are not one obstacle


def _centres(observations: Array) -> Array:
    directions = observations[:, : 2 * NEAREST].reshape(-1, NEAREST, 2)
    return directions * (observations[:, 2 * NEAREST : 3 * NEAREST, None] * SIGHT + _TYPICAL_RADIUS)


def with_motion(now: Array, before: Array) -> Array:
    """The velocity task's 15 inputs, then the velocity of each of the three obstacles; 0 for one just seen."""
    own = (now[:, 12:14] * now[:, 14:])[:, None, None]
    moves = _centres(now)[:, :, None] - _centres(before)[:, None] + own
    lengths = np.linalg.norm(moves, axis=-1)
    moves = np.take_along_axis(moves, lengths.argmin(axis=2)[..., None, None], axis=2)[:, :, 0]
    known = (lengths.min(axis=2) < _FASTEST) & (now[:, 2 * NEAREST : 3 * NEAREST] < 1)
    return np.hstack((now, (2 * moves * known[..., None]).reshape(len(now), -1)))
