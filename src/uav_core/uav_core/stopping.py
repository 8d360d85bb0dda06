"""The stop that the brake assumes."""

from __future__ import annotations

import math

from uav_core.config import Config
from uav_core.kernel import kernel


@kernel
def stopping_distance(config: Config, speed: float, period: float) -> float:
    """In metres, with `period` seconds between frames."""
    return speed * (config.safety.latency + period) + speed * speed / (2 * config.safety.deceleration)


@kernel
def stoppable_speed(config: Config, distance: float, period: float) -> float:
    """The inverse of `stopping_distance`."""
    lost = config.safety.deceleration * (config.safety.latency + period)
    return math.sqrt(lost * lost + 2 * config.safety.deceleration * distance) - lost
