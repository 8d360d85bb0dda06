"""The velocity loop between `cmd_vel` and an autopilot that takes velocity setpoints.

An autopilot follows a bare setpoint slowly, and slides 27° sideways in a turn. Asking it for more than the
wanted velocity makes the vehicle follow its nose. The loop has no state, so it runs at any rate.
"""

from __future__ import annotations

from uav_core.config import Config
from uav_core.geometry import clip, length
from uav_core.kernel import direction, kernel
from uav_core.motion import Motion
from uav_core.struct import Struct

_SETTLED = 0.2  # m/s


@kernel
def velocity_setpoint(config: Config, motion: Motion, speed: float, yaw_rate: float) -> tuple[float, float]:
    """The east and north velocity (m/s) to send so that the vehicle flies at `speed` along its heading."""
    control = config.control
    cos, sin = direction(motion.yaw)
    wanted_x, wanted_y = speed * cos, speed * sin
    ax = control.velocity_gain * (wanted_x - motion.vx) - yaw_rate * wanted_y
    ay = control.velocity_gain * (wanted_y - motion.vy) + yaw_rate * wanted_x
    # Acceleration is tilt, and past 18° of tilt the cameras lose the horizon.
    scale = control.max_acceleration / max(length(ax, ay), control.max_acceleration) / control.autopilot_gain
    return motion.vx + ax * scale, motion.vy + ay * scale


class HeightHold(Struct):
    height: float  # m in odom
    climbing: bool  # a climb was commanded, and the vehicle has not yet stopped


@kernel
def climb_setpoint(config: Config, hold: HeightHold, motion: Motion, climb: float) -> float:
    """The upward velocity (m/s) to send: the commanded climb, or with none, what holds the height where that ended."""
    if climb != 0 or hold.climbing:
        hold.height, hold.climbing = motion.z, climb != 0 or abs(motion.vz) > _SETTLED
        return clip(climb, -config.control.max_climb_rate, config.control.max_climb_rate)
    return climb_rate(config, motion.z, hold.height)


@kernel
def climb_rate(config: Config, height: float, wanted_height: float) -> float:
    """The upward velocity (m/s) that holds `wanted_height`."""
    limit = config.control.max_climb_rate
    return clip(config.control.altitude_gain * (wanted_height - height), -limit, limit)
