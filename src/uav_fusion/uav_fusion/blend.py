"""The weighted command (Eq. 14-15) and its limits."""

from __future__ import annotations

import math

from uav_core.config import Config
from uav_core.geometry import clip
from uav_core.kernel import kernel
from uav_core.motion import Command


@kernel
def blend(config: Config, policy: Command, apf: Command) -> Command:
    """Eq. 14-15. The climb is the policy's alone."""
    e1, e2 = config.fusion.speed_weight, config.fusion.yaw_weight
    speed, yaw_rate = e1 * policy.speed + (1 - e1) * apf.speed, e2 * policy.yaw_rate + (1 - e2) * apf.yaw_rate
    return Command(speed, yaw_rate, policy.climb)


@kernel
def limit(config: Config, command: Command, slowest: float, last_speed: float, dt: float) -> Command:
    """Hold a command to the limits of speed, acceleration, yaw rate and climb, `dt` seconds after the last one."""
    limits, steepest = config.limits, config.control.max_climb_rate
    change = limits.max_acceleration * dt
    speed = clip(clip(command.speed, slowest, limits.max_speed), last_speed - change, last_speed + change)
    return Command(speed, limit_turn(config, speed, command.yaw_rate), clip(command.climb, -steepest, steepest))


@kernel
def limit_turn(config: Config, speed: float, yaw_rate: float) -> float:
    fastest = min(math.radians(config.limits.max_yaw_rate), config.limits.max_turn_acceleration / max(speed, 1e-3))
    return clip(yaw_rate, -fastest, fastest)
