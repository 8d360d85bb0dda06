"""A pilot that has learned nothing: a vector field histogram with velocity obstacles.

It sees exactly what the learned pilot sees. Its weights come from benchmarks/tune_classical.py.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_rl_policy.action import action_scale
from uav_rl_policy.observation import AT_REST, BLOCKED, CONFLICT, HEADINGS, PACES, RUN_SCALE, WAYPOINT_SCALE

SCALE = action_scale(Config())


class Weights(NamedTuple):
    blocked: float = 2.78  # cost of a heading with no free run, in radians off the waypoint
    beside: float = 0.82  # share of that cost that its neighbours bear
    horizon: float = 8.2  # m of free run that is enough
    conflict: float = 3.23  # cost of a heading that meets a mover
    turning: float = 0.15  # cost of a radian off the present heading
    turn_gain: float = 2.26  # 1/s
    damping: float = 0.13  # share of the present yaw rate taken off the command
    slow_from: float = 0.66  # rad of heading error at which it starts to slow
    slow_over: float = 1.0  # rad more at which it stops
    dawdling: float = 0.28  # cost of the slow pace
    waiting: float = 0.84  # cost of standing still for a mover


WEIGHTS = Weights()


def act(observations: Array, weights: Weights = WEIGHTS) -> Array:
    fan = len(HEADINGS)
    bearing = np.arctan2(observations[:, 2], observations[:, 1])
    enough = np.clip(observations[:, :1] * WAYPOINT_SCALE, 1.0, weights.horizon)
    blocked = np.maximum(1 - (1 - observations[:, BLOCKED:CONFLICT]) * RUN_SCALE / enough, 0)
    padded = np.pad(blocked, ((0, 0), (1, 1)), mode="edge")
    steering = weights.blocked * (blocked + weights.beside * np.maximum(padded[:, :-2], padded[:, 2:]))
    steering += np.abs(HEADINGS - bearing[:, None]) + weights.turning * np.abs(HEADINGS)
    # Each heading at the fast pace, at the slow one, and at rest.
    conflicts = np.hstack((observations[:, CONFLICT:AT_REST], np.repeat(observations[:, AT_REST, None], fan, axis=1)))
    costs = np.tile(steering, 3) + weights.conflict * conflicts + np.repeat((0, weights.dawdling, weights.waiting), fan)
    pace, best = np.divmod(costs.argmin(axis=1), fan)
    heading = np.where(np.abs(HEADINGS[best] - bearing) < math.radians(3), bearing, HEADINGS[best])
    speed = np.minimum(
        np.clip(1 - (np.abs(heading) - weights.slow_from) / weights.slow_over, 0, 1),
        np.array((1, PACES[1] / SCALE[1], 0))[pace],
    )
    turn = (weights.turn_gain * heading - weights.damping * observations[:, 5]) / SCALE[2]
    return np.clip(np.column_stack((2 * speed - 1, turn)), -1, 1).astype(np.float32)
