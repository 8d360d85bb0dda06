"""From a policy's two outputs to a command (Eq. 4)."""

from __future__ import annotations

import math
from typing import TypeAlias

from uav_core.config import Config
from uav_core.geometry import clip
from uav_core.kernel import kernel

ActionScale: TypeAlias = tuple[float, float, float]  # speed at -1 and at 1 (m/s), yaw rate at 1 (rad/s)
_APPROACH_GAIN = 0.8  # 1/s: slow enough at the goal to come to rest within its radius


def action_scale(config: Config) -> ActionScale:
    return config.limits.min_speed, config.limits.max_speed, math.radians(config.limits.max_yaw_rate)


@kernel
def command_of(config: Config, scale: ActionScale, action: tuple[float, float], distance: float) -> tuple[float, float]:
    """The speed and yaw rate that an action asks for, `distance` metres from the waypoint."""
    speed = scale[0] + (clip(action[0], -1.0, 1.0) + 1) / 2 * (scale[1] - scale[0])
    return min(speed, config.policy.approach_speed + _APPROACH_GAIN * distance), clip(action[1], -1.0, 1.0) * scale[2]
