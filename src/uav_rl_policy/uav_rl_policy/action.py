"""From a policy's outputs to a command (Eq. 4)."""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np

from uav_core.config import Config
from uav_core.geometry import clip, length
from uav_core.kernel import Array, kernel
from uav_core.motion import Command, Motion, Point

ActionScale: TypeAlias = tuple[float, float, float]  # speed at -1 and at 1 (m/s), yaw rate at 1 (rad/s)
_CLOSE = 4.0  # m
_APPROACH_GAIN = 0.8  # 1/s: slow enough at the goal to come to rest within its radius


def action_scale(config: Config) -> ActionScale:
    return config.limits.min_speed, config.limits.max_speed, math.radians(config.limits.max_yaw_rate)


@kernel
def action_of(row: Array) -> tuple[float, float, float]:
    """One row of a policy's output, which has two columns or three."""
    return np.float64(row[0]), np.float64(row[1]), np.float64(row[2] if len(row) > 2 else 0.0)


@kernel
def action_to_command(
    config: Config, scale: ActionScale, action: tuple[float, float, float], motion: Motion, waypoint: Point
) -> Command:
    """What an action asks for, slowed near the waypoint. A climb of 0 leaves the height to the route."""
    speed = scale[0] + (clip(action[0], -1.0, 1.0) + 1) / 2 * (scale[1] - scale[0])
    east, north = waypoint.x - motion.x, waypoint.y - motion.y
    beyond = length(east, north) - _CLOSE
    if beyond < _CLOSE:
        # Close by, only the distance ahead counts: at speed, the vehicle would circle a waypoint at its side.
        room = max(east * math.cos(motion.yaw) + north * math.sin(motion.yaw), 0.0) + 2 * max(beyond, 0.0)
        speed = min(speed, config.policy.approach_speed + _APPROACH_GAIN * room)
    climb = clip(action[2], -1.0, 1.0) * config.control.max_climb_rate
    return Command(speed, clip(action[1], -1.0, 1.0) * scale[2], climb)
