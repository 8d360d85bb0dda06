"""The weighted command (Eq. 14-15) and its limits."""

from __future__ import annotations

import math

from uav_core.config import Config
from uav_core.geometry import clip
from uav_core.kernel import kernel


@kernel
def blend(config: Config, policy: tuple[float, float], apf: tuple[float, float]) -> tuple[float, float]:
    """Eq. 14-15. A command is a speed (m/s) and a yaw rate (rad/s)."""
    e1, e2 = config.fusion.speed_weight, config.fusion.yaw_weight
    return e1 * policy[0] + (1 - e1) * apf[0], e2 * policy[1] + (1 - e2) * apf[1]


@kernel
def limit(config: Config, command: tuple[float, float], last_speed: float, dt: float) -> tuple[float, float]:
    """Hold a command to the limits of speed, acceleration and yaw rate, `dt` seconds after the last one."""
    limits = config.limits
    change = limits.max_acceleration * dt
    speed = clip(clip(command[0], limits.min_speed, limits.max_speed), last_speed - change, last_speed + change)
    fastest_turn = min(math.radians(limits.max_yaw_rate), limits.max_turn_acceleration / max(speed, 1e-3))
    return speed, clip(command[1], -fastest_turn, fastest_turn)
