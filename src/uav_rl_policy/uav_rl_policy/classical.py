"""Pilots that have learned nothing: a vector field histogram with velocity obstacles, and turning to the waypoint.

The first sees exactly what the learned pilot sees. Its weights come from benchmarks/tune_classical.py.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_rl_policy.action import ActionScale
from uav_rl_policy.observation import (
    AT_REST,
    BLOCKED,
    CONFLICT,
    PACES,
    RUN_SCALE,
    SPEED_SCALE,
    WAYPOINT_SCALE,
    fan_of,
    speed_scale,
    stretch_of,
)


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


WEIGHTS = Weights()  # at the default speed
FAST_WEIGHTS = Weights(1.22, 0.4, 31.28, 3.4, 0.15, 3.62, 0.28, 0.23, 1.14, 0.12, 0.61)  # at the highest


def scale_of(config: Config) -> ActionScale:
    return ActionScale(0.0, speed_scale(config.limits.haste), math.radians(config.limits.max_yaw_rate))


def act(config: Config, observations: Array, slow: Weights = WEIGHTS, fast: Weights = FAST_WEIGHTS) -> Array:
    haste = config.limits.haste
    weights = Weights(*(a + haste * (b - a) for a, b in zip(slow, fast)))
    headings, stretch = fan_of(haste), stretch_of(haste)
    fan, bearing = len(headings), np.arctan2(observations[:, 2], observations[:, 1])
    enough = np.clip(observations[:, :1] * WAYPOINT_SCALE * stretch, 1.0, weights.horizon)
    blocked = np.maximum(1 - (1 - observations[:, BLOCKED:CONFLICT]) * RUN_SCALE * stretch / enough, 0)
    padded = np.pad(blocked, ((0, 0), (1, 1)), mode="edge")
    steering = weights.blocked * (blocked + weights.beside * np.maximum(padded[:, :-2], padded[:, 2:]))
    steering += np.abs(headings - bearing[:, None]) + weights.turning * np.abs(headings)
    # Each heading at the fast pace, at the slow one, and at rest.
    conflicts = np.hstack((observations[:, CONFLICT:AT_REST], np.repeat(observations[:, AT_REST, None], fan, axis=1)))
    costs = np.tile(steering, 3) + weights.conflict * conflicts + np.repeat((0, weights.dawdling, weights.waiting), fan)
    pace, best = np.divmod(costs.argmin(axis=1), fan)
    heading = np.where(np.abs(headings[best] - bearing) < math.radians(3) / stretch**2, bearing, headings[best])
    speed = np.minimum(
        np.clip(1 - (np.abs(heading) - weights.slow_from) / weights.slow_over, 0, 1),
        np.array((1, PACES[1] / SPEED_SCALE, 0))[pace],
    )
    return _actions(config, speed, weights.turn_gain * heading - weights.damping * observations[:, 5])


def turn_to_waypoint(config: Config, observations: Array) -> Array:
    """It leaves every obstacle to the route, the APF and the brake."""
    return _actions(config, observations[:, 1], 2 * np.arctan2(observations[:, 2], observations[:, 1]))


def _actions(config: Config, speed: Array, yaw_rate: Array) -> Array:
    """From a share of the top speed, and rad/s."""
    turn = yaw_rate / math.radians(config.limits.max_yaw_rate)
    return np.clip(np.column_stack((2 * speed - 1, turn)), -1, 1).astype(np.float32)
