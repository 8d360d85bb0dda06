"""How the vehicle moves in the plane.

The model is fitted to flights of AirSim's own physics and SimpleFlight controller (tests/data/flights).
"""

from __future__ import annotations

import math

import numpy as np

from uav_core.geometry import GRAVITY, length, wrap
from uav_core.kernel import Array, Record, kernel

_VELOCITY_GAIN = 1.113  # 1/s
_TILT_LAG = 0.175  # s
_YAW_LAG = 0.266  # s
_DRAG = 0.0063  # 1/m
_HEIGHT_LEAK = 0.1142  # 1/m: moveByVelocityZ mixes the height into its velocity error
_MAX_ACCELERATION = GRAVITY * math.tan(math.radians(32.7))  # SimpleFlight's tilt limit
_LONGEST_STEP = 0.025  # s

# World frame: m, rad, m/s, rad/s about the body's axis, and m/s^2 of thrust.
BODY = np.dtype([(name, "f8") for name in ("x", "y", "yaw", "vx", "vy", "yaw_rate", "ax", "ay")])


@kernel
def advance(
    body: Record, setpoint: tuple[float, float], yaw_rate: float, duration: float, response: float, height: float
) -> None:
    """Fly for `duration` with an east and north velocity setpoint and a yaw rate held.

    `response` scales how quickly the vehicle reacts. `height` is moveByVelocityZ's, and 0 for moveByVelocity.
    """
    steps = max(math.ceil(duration / _LONGEST_STEP - 1e-9), 1)
    dt = duration / steps
    damping = max(1 + _HEIGHT_LEAK * height, 0.2)
    gain = _VELOCITY_GAIN * response / damping
    tilt_share, yaw_share = _lag(dt * response * damping / _TILT_LAG), _lag(dt * response / _YAW_LAG)
    x, y, yaw, rate = body["x"], body["y"], body["yaw"], body["yaw_rate"]
    vx, vy, ax, ay = body["vx"], body["vy"], body["ax"], body["ay"]
    drag = _DRAG * length(vx, vy)
    for _ in range(steps):
        rate += (yaw_rate - rate) * yaw_share
        ax += (gain * (setpoint[0] - vx) - ax) * tilt_share
        ay += (gain * (setpoint[1] - vy) - ay) * tilt_share
        square = ax * ax + ay * ay
        if square > _MAX_ACCELERATION**2:
            scale = _MAX_ACCELERATION / math.sqrt(square)
            ax, ay = ax * scale, ay * scale
        yaw += rate * math.sqrt(1 + square / GRAVITY**2) * dt
        vx += (ax - drag * vx) * dt
        vy += (ay - drag * vy) * dt
        x += vx * dt
        y += vy * dt
    body["x"], body["y"], body["yaw"], body["yaw_rate"] = x, y, wrap(yaw), rate
    body["vx"], body["vy"], body["ax"], body["ay"] = vx, vy, ax, ay


@kernel
def _lag(time_constants: float) -> float:
    """The share of its error that a first-order lag removes in this time; stable for any step."""
    return time_constants / (1 + 0.5 * time_constants + time_constants * time_constants / (2 + 2 * time_constants))


@kernel
def advance_ideal(body: Record, speed: float, yaw_rate: float, duration: float) -> None:
    """The ideal unicycle: it flies its command at once, along its heading."""
    midway = body["yaw"] + yaw_rate * duration / 2
    body["x"] += speed * math.cos(midway) * duration
    body["y"] += speed * math.sin(midway) * duration
    body["yaw"], body["yaw_rate"] = wrap(body["yaw"] + yaw_rate * duration), yaw_rate
    body["vx"], body["vy"] = speed * math.cos(body["yaw"]), speed * math.sin(body["yaw"])


def attitude(body: Record) -> Array:
    """The rotation from the body to the world: thrust leans into the acceleration."""
    up = np.array([body["ax"], body["ay"], GRAVITY])
    up /= np.linalg.norm(up)
    cos, sin = math.cos(body["yaw"]), math.sin(body["yaw"])
    forward = np.array([cos, sin, -(up[0] * cos + up[1] * sin) / up[2]])
    forward /= np.linalg.norm(forward)
    return np.column_stack((forward, np.cross(up, forward), up))
