"""From a policy's outputs to a command (Eq. 4)."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.config import FRAME_PERIOD, Config
from uav_core.geometry import clip, length
from uav_core.kernel import Array, kernel
from uav_core.motion import Command, Motion, Point
from uav_core.settings.flight import Limits
from uav_core.stopping import stoppable_speed

_CLOSE = 4.0  # m
_APPROACH_GAIN = 0.8  # 1/s: slow enough at the goal to come to rest within its radius
_USUAL_SPEED = Limits.max_speed


class ActionScale(NamedTuple):
    slowest: float  # m/s at -1
    fastest: float  # and at 1
    yaw_rate: float  # rad/s at 1
    turn_acceleration: float = math.inf  # m/s^2: at speed, 1 is the lower yaw rate that gives this


def action_scale(config: Config, observation: str = "") -> ActionScale:
    """A policy that is shown `runs` serves any top speed, and turns by shares of what is possible."""
    limits, yaw_rate = config.limits, math.radians(config.limits.max_yaw_rate)
    if observation == "runs":
        return ActionScale(0.0, max(limits.max_speed, _USUAL_SPEED), yaw_rate, limits.max_turn_acceleration)
    return ActionScale(limits.min_speed, limits.max_speed, yaw_rate)


@kernel
def action_of(row: Array) -> tuple[float, float, float]:
    """One row of a policy's output, which has two columns or three."""
    return np.float64(row[0]), np.float64(row[1]), np.float64(row[2] if len(row) > 2 else 0.0)


@kernel
def action_to_command(
    config: Config, scale: ActionScale, action: tuple[float, float, float], motion: Motion, waypoint: Point
) -> Command:
    """What an action asks for, slowed near the waypoint. A climb of 0 leaves the height to the route."""
    speed = scale.slowest + (clip(action[0], -1.0, 1.0) + 1) / 2 * (scale.fastest - scale.slowest)
    east, north = waypoint.x - motion.x, waypoint.y - motion.y
    beyond = length(east, north) - _CLOSE
    arrival = stoppable_speed(config, length(east, north) + config.mission.goal_radius, FRAME_PERIOD)
    speed = min(speed, max(arrival, _USUAL_SPEED))
    if beyond < _CLOSE:
        # Close by, only the distance ahead counts: at speed, the vehicle would circle a waypoint at its side.
        room = max(east * math.cos(motion.yaw) + north * math.sin(motion.yaw), 0.0) + 2 * max(beyond, 0.0)
        speed = min(speed, config.policy.approach_speed + _APPROACH_GAIN * room)
    climb = clip(action[2], -1.0, 1.0) * config.control.max_climb_rate
    sharpest = min(scale.yaw_rate, scale.turn_acceleration / max(length(motion.vx, motion.vy), 1e-3))
    return Command(speed, clip(action[1], -1.0, 1.0) * sharpest, climb)
