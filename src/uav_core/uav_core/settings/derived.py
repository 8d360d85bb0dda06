"""The settings that follow from the vehicle's description, unless a user gives them.

Each rule gives the declared default for the default vehicle, and may read the settings of the rules before it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from uav_core.settings.cameras import CAMERA_NAMES, Camera
from uav_core.settings.flight import Control, Limits, Safety

if TYPE_CHECKING:
    from uav_core.config import Config

LENS_ROOM = 0.1  # m that the margin leaves in front of a camera that sticks out
_REAL_SPEED, _REAL_MARGIN = 2.0, 1.5  # m/s, and times the margin, with an autopilot that flies hardware


def _scaled(default: float, least: float, config: Config) -> float:
    """A length that shrinks with a vehicle smaller than the default one."""
    return max(default * min(config.vehicle.radius / 0.5, 1.0), least)


def _usual_margin(config: Config) -> float:
    """It covers the errors of depth, which do not shrink with the vehicle, and of tracking, which grow with speed."""
    margin = min(max(_scaled(Safety.margin, 0.1, config), 0.09 * config.limits.max_speed), Safety.margin)
    return margin * (_REAL_MARGIN if config.vehicle.real else 1.0)


def _camera_x(config: Config) -> float:
    fits = config.vehicle.radius + _usual_margin(config) >= Camera.x + LENS_ROOM - 1e-9
    return Camera.x if fits else config.vehicle.radius


def _margin(config: Config) -> float:
    return max(_usual_margin(config), config.cameras.outreach + LENS_ROOM - config.vehicle.radius)


def _half_height(config: Config) -> float:
    """The scan holds whatever the vehicle could touch, and leaves out the floor if it can."""
    return max(min(_scaled(1.0, 0.1, config), config.vehicle.altitude - 0.3), config.clear_radius)


def _deceleration(config: Config) -> float:
    share = config.control.max_acceleration * config.authority / Control.max_acceleration
    return max(config.vehicle.response.deceleration * min(share, 1.0), 0.1)


def _latency(config: Config) -> float:
    slower = 1 / (config.control.velocity_gain * config.authority) - 1 / Control.velocity_gain
    later = max(config.safety.timeout - Safety.timeout, 0.0)
    return min(config.vehicle.response.latency + max(slower, 0.0) + later, 3.0)


def _rounded(rule: Callable[[Config], float], config: Config) -> float:
    return math.floor(rule(config) * 1000 + 0.5) / 1000


_RULES: dict[str, Callable[[Config], float]] = {
    "control.autopilot_gain": lambda config: config.vehicle.response.gain,
    "limits.max_speed": lambda config: _REAL_SPEED if config.vehicle.real else Limits.max_speed,
    **{f"cameras.{name}.x": _camera_x for name in CAMERA_NAMES},
    "safety.margin": _margin,
    "safety.deceleration": _deceleration,
    "safety.latency": _latency,
    "safety.start_radius": partial(_scaled, 1.0, 0.0),
    "perception.self_radius": partial(_scaled, 0.4, 0.0),
    "perception.half_height": _half_height,
    "apf.range": partial(_scaled, 3.0, 0.1),
    "apf.gain": partial(_scaled, 1.0, 0.0),
    "mission.lookahead": partial(_scaled, 8.0, 3.0),
}
DERIVED: dict[str, Callable[[Config], object]] = {name: partial(_rounded, rule) for name, rule in _RULES.items()}
DERIVED["perception.despeckle"] = lambda config: config.vehicle.real
