"""How near flights came to things, and how smooth they were, from their true tracks."""

from __future__ import annotations

import numpy as np

from uav_core.config import FRAME_PERIOD
from uav_core.jit import compiled
from uav_core.kernel import Array
from uav_core.motion import Point
from uav_sim.scene import Scene, clearance
from uav_training.evaluation import Evaluation

_NOTICED = 2.0  # m beyond the vehicle's radius


@compiled
def _least_distances(scene: Scene, worlds: Array, trace: Array, least: Array) -> None:
    for row in trace:
        here, episode = Point(row.x, row.y, row.z), row.episode
        least[episode] = clearance(scene, worlds[episode], row.t, here, least[episode], False)
        least[episode] = clearance(scene, worlds[episode], row.t, here, least[episode], True)


def least_clearances(flown: Evaluation, radius: float) -> Array:
    """For each episode, between the vehicle's sphere and anything (m), at its frames; up to 2 m."""
    least = np.full(len(flown.episodes), radius + _NOTICED)
    _least_distances(flown.task_set.scene, np.array(flown.task_set.tasks["world"]), flown.trace, least)
    return least - radius


def rms_jerks(flown: Evaluation) -> Array:
    """For each episode, of the third difference of its position (m/s^3)."""
    trace, count = flown.trace, len(flown.episodes)
    squares = sum((np.diff(trace[axis], 3) / FRAME_PERIOD**3) ** 2 for axis in "xyz")
    within = trace["episode"][3:] == trace["episode"][:-3]
    episodes = trace["episode"][3:][within]
    totals = np.bincount(episodes, np.asarray(squares)[within], count)
    return np.sqrt(totals / np.maximum(np.bincount(episodes, minlength=count), 1))
