"""Refusing the combinations of settings under which the brake would not hold."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import FRAME_PERIOD, Config
from uav_core.errors import UavnavError
from uav_core.settings.derived import LENS_ROOM

_AHEAD = 10.0  # degrees
_TILT_LAG = 0.15  # s from a setpoint until the vehicle has tilted for it
_STRONGEST = 6.3  # m/s^2, at 33 degrees of tilt
_HIGHEST_GAIN = 4.0  # 1/s: with that lag, a stiffer velocity loop swings


def check_brake(config: Config) -> None:
    safety, control, sim, radius = config.safety, config.control, config.sim, config.vehicle.radius
    least = max(0.05 * min(config.limits.max_speed, 4.0), config.cameras.outreach + LENS_ROOM / 2 - radius)
    if safety.margin < least - 1e-9:
        raise UavnavError(f"safety.margin must be at least {least:.2f} m, for this speed and where the cameras sit")
    if config.perception.self_radius > radius + safety.margin / 2:
        raise UavnavError("perception.self_radius reaches well beyond vehicle.radius, and would hide real obstacles")
    if all(abs(camera.yaw) > camera.fov / 2 - _AHEAD for camera in config.cameras.fitted().values()):
        raise UavnavError(f"no camera looks ahead: one must see at least {_AHEAD:g} degrees to each side of the nose")
    if sim.ideal:
        return
    if control.velocity_gain * control.authority > _HIGHEST_GAIN:
        raise UavnavError("the vehicle would swing: lower control.velocity_gain, or raise control.autopilot_gain")
    response = min(sim.response * (1 - sim.response_spread), 1.0)
    gain = control.velocity_gain * control.authority * response
    strongest = min(control.max_acceleration * control.authority * response, _STRONGEST)
    delay = max(safety.timeout, sim.latency + sim.latency_spread + FRAME_PERIOD) + _TILT_LAG / response
    # The velocity loop brakes as hard as it may, and below some speed in proportion to what is left.
    speeds = np.linspace(0.05, 1, 20) * config.limits.max_speed
    tails = np.minimum(speeds, strongest / gain)
    real = speeds * delay + (speeds**2 - tails**2) / (2 * strongest) + tails / gain
    assumed = speeds * (safety.latency + FRAME_PERIOD) + speeds**2 / (2 * safety.deceleration)
    worst = int(np.argmax(real - assumed))
    if real[worst] > assumed[worst] + safety.margin / 3:
        raise UavnavError(
            f"the brake assumes a stop of {assumed[worst]:.1f} m from {speeds[worst]:.1f} m/s, but with these control, "
            f"sim and timeout settings it takes {math.ceil(10 * real[worst]) / 10} m: lower safety.deceleration, or "
            "raise safety.latency"
        )
