"""Refusing the combinations of settings under which the brake would not hold."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import FRAME_PERIOD, Config
from uav_core.errors import UavnavError
from uav_core.settings.cameras import AHEAD
from uav_core.settings.derived import LENS_ROOM
from uav_core.stopping import stopping_distance

_HIGHEST_GAIN = 4.0  # 1/s: with any autopilot's lag, a stiffer velocity loop swings


def check_brake(config: Config) -> None:
    safety, control, sim, radius = config.safety, config.control, config.sim, config.vehicle.radius
    least = max(0.05 * min(config.limits.max_speed, 4.0), config.cameras.outreach + LENS_ROOM / 2 - radius)
    if safety.margin < least - 1e-9:
        raise UavnavError(f"safety.margin must be at least {least:.2f} m, for this speed and where the cameras sit")
    if config.perception.self_radius > radius + safety.margin / 2:
        raise UavnavError("perception.self_radius reaches well beyond vehicle.radius, and would hide real obstacles")
    if all(abs(camera.yaw) > camera.fov / 2 - AHEAD for camera in config.cameras.fitted().values()):
        raise UavnavError(f"no camera looks ahead: one must see at least {AHEAD:g} degrees to each side of the nose")
    if sim.ideal:
        return
    if control.velocity_gain * config.authority > _HIGHEST_GAIN:
        raise UavnavError("the vehicle would swing: lower control.velocity_gain, or raise control.autopilot_gain")
    measured, response = config.vehicle.response, sim.slowest_response
    gain = control.velocity_gain * config.authority * response
    strongest = min(control.max_acceleration * config.authority * response, measured.strongest)
    delay = max(safety.timeout, sim.latency + sim.latency_spread + FRAME_PERIOD) + measured.lag / response
    # The velocity loop brakes as hard as it may, and below some speed in proportion to what is left.
    speeds = np.linspace(0.05, 1, 20) * config.limits.max_speed
    tails = np.minimum(speeds, strongest / gain)
    real = speeds * delay + (speeds**2 - tails**2) / (2 * strongest) + tails / gain
    assumed = np.array([stopping_distance(config, speed, FRAME_PERIOD) for speed in speeds])
    worst = int(np.argmax(real - assumed))
    if real[worst] > assumed[worst] + safety.margin / 3:
        raise UavnavError(
            f"the brake assumes a stop of {assumed[worst]:.1f} m from {speeds[worst]:.1f} m/s, but with these control, "
            f"sim and timeout settings it takes {math.ceil(10 * real[worst]) / 10} m: lower safety.deceleration, or "
            "raise safety.latency"
        )
