"""The settings that follow from the vehicle's description, unless a user gives them.

Each rule gives the declared default for the default vehicle, and may read the settings of the rules before it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from uav_core.geometry import GRAVITY
from uav_core.settings.autopilots import AIRSIM
from uav_core.settings.cameras import CAMERA_NAMES, Camera
from uav_core.settings.flight import Apf, Control, Limits, Safety

if TYPE_CHECKING:
    from uav_core.config import Config

LENS_ROOM = 0.1  # m that the margin leaves in front of a camera that sticks out
_REAL_SPEED, _REAL_MARGIN = 2.0, 1.5  # m/s, and times the margin, with an autopilot that flies hardware
_STRONGEST = 5.3  # m/s^2 asked for at the highest speed, which tilts AirSim's vehicle by 31 of its 33 degrees
_SHORTEST_LATENCY = 0.39  # s: a timeout's wait, and AirSim's lag
_HORIZON_ROOM = math.radians(8)  # of view that is left above the horizon while speeding up, for the drag and the climb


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


def _agile(usual: float, fastest: float, config: Config) -> float:
    """From the one to the other as the top speed rises. Only AirSim's hard stops have been measured."""
    return usual + (fastest - usual) * config.limits.haste * (config.vehicle.model == AIRSIM)


def _pixels(usual: int, fast: int, config: Config) -> int:
    """Speed takes finer pixels to see thin things from further off, and taller images to see ahead while tilted."""
    return fast if config.limits.haste else usual


def _view_up(config: Config) -> float:
    """How far above the horizon the front camera sees, at rest (rad)."""
    front = config.cameras.front
    return math.atan(front.height / 2 / front.intrinsics()[0]) - math.radians(front.pitch)


def _slope(config: Config) -> float:
    """Taller images allow steeper routes, which at speed save wide circles."""
    return max(
        min(_agile(Limits.max_slope, 20.0, config), math.degrees(_view_up(config) - _HORIZON_ROOM)), Limits.max_slope
    )


def _speeding_up(config: Config) -> float:
    """No harder than leaves the horizon in the front camera's image."""
    tilt = _view_up(config) - _HORIZON_ROOM
    return max(
        min(_agile(Limits.max_acceleration, _STRONGEST, config), GRAVITY * math.tan(tilt)), Limits.max_acceleration
    )


def _deceleration(config: Config) -> float:
    """The usual figure has much to spare, and speed uses that up."""
    asked, measured = config.control.max_acceleration * config.authority, config.vehicle.response
    usual = max(measured.deceleration * min(asked / Control.max_acceleration, 1.0), 0.1)
    return _agile(usual, 0.98 * min(asked * config.sim.slowest_response, measured.strongest), config)


def _latency(config: Config) -> float:
    measured, response, sim = config.vehicle.response, config.sim.slowest_response, config.sim
    gain = config.control.velocity_gain * config.authority
    later = max(config.safety.timeout - Safety.timeout, 0.0)
    usual = measured.latency + max(1 / gain - 1 / Control.velocity_gain, 0.0) + later
    sluggish = measured.lag * (1 / response - 1) + max(1 / (gain * response) - 1 / 3.5, 0.0)
    shortest = _SHORTEST_LATENCY + sluggish + max(later, sim.latency + sim.latency_spread - 0.15)
    return min(_agile(usual, shortest, config), 3.0)


def _lookahead(config: Config) -> float:
    usual = _scaled(8.0, 3.0, config)
    return usual + (20.0 - usual) * config.limits.haste


def _rounded(rule: Callable[[Config], float], config: Config) -> float:
    return math.floor(rule(config) * 1000 + 0.5) / 1000


_RULES: dict[str, Callable[[Config], float]] = {
    "control.autopilot_gain": lambda config: config.vehicle.response.gain,
    **{f"cameras.{name}.x": _camera_x for name in CAMERA_NAMES},
    "control.max_acceleration": partial(_agile, Control.max_acceleration, _STRONGEST),
    "control.velocity_gain": partial(_agile, Control.velocity_gain, 3.5),
    "control.max_climb_rate": partial(_agile, Control.max_climb_rate, 3.8),
    "limits.max_slope": _slope,
    "limits.max_acceleration": _speeding_up,
    "limits.max_turn_acceleration": partial(_agile, Limits.max_turn_acceleration, 4.5),
    "limits.max_yaw_rate": partial(_agile, Limits.max_yaw_rate, 120.0),
    "apf.turn_gain": lambda config: Apf.turn_gain / (1 + 3 * config.limits.haste),
    "safety.margin": _margin,
    "safety.deceleration": _deceleration,
    "safety.latency": _latency,
    "safety.start_radius": partial(_scaled, 1.0, 0.0),
    "perception.self_radius": partial(_scaled, 0.4, 0.0),
    "perception.half_height": _half_height,
    "apf.range": partial(_scaled, 3.0, 0.1),
    "apf.gain": partial(_scaled, 1.0, 0.0),
    "mission.lookahead": _lookahead,
}
DERIVED: dict[str, Callable[[Config], object]] = {
    "limits.max_speed": lambda config: _REAL_SPEED if config.vehicle.real else Limits.max_speed,
    "cameras.front.width": partial(_pixels, Camera.width, 208),
    "cameras.front.height": partial(_pixels, Camera.height, 192),
    **{f"cameras.{name}.height": partial(_pixels, Camera.height, 116) for name in ("left", "right")},
    **{name: partial(_rounded, rule) for name, rule in _RULES.items()},
    "perception.despeckle": lambda config: config.vehicle.real,
}
