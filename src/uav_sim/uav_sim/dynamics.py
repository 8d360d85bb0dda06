"""How the vehicle moves under AirSim's autopilot.

`advance` is fitted to flights of AirSim's own physics and SimpleFlight controller (tests/data). `advance_level` is a
quicker model for a vehicle that holds its height, and tests/test_dynamics.py holds the two together.
"""

from __future__ import annotations

import math

from uav_core.geometry import GRAVITY, clip, length, matrix_from_euler, rotate, wrap
from uav_core.kernel import Array, direction, kernel
from uav_core.motion import Command, Point, dot
from uav_core.struct import Struct

_MAX_TILT = 0.571  # rad on each axis: SimpleFlight's limit
_TILT_GAIN, _RATE_GAIN, _CLIMB_GAIN = 0.2, 5.49, 2.0  # share of that for 1 m/s of error; 1/s; throttle for 1 m/s
_RATE_LAG, _SPIN_LAG, _THRUST_LAG = 0.02, 0.25, 0.025  # s
_MAX_THRUST, _IDLE = 15.2, 0.3  # m/s^2, and the least share of it
_HOVER = 2 * GRAVITY / _MAX_THRUST - 1  # the throttle, from -1 to 1, that holds the weight
_DRAG, _VERTICAL_DRAG = 0.0063, 0.0105  # 1/m
_STEP = 0.01  # s

_VELOCITY_GAIN = 1.113  # 1/s. This and the rest are the level model's.
_TILT_LAG, _YAW_LAG, _LEVEL_STEP = 0.175, 0.266, 0.025  # s
_MAX_ACCELERATION = GRAVITY * math.tan(_MAX_TILT)


class Body(Struct):
    """In the world's frame, in SI units. All zeros is a hover."""

    x: float
    y: float
    z: float
    yaw: float
    vx: float
    vy: float
    vz: float
    yaw_rate: float  # about the body's own axis, as are the other two rates
    ax: float  # from the thrust
    ay: float
    roll: float  # the level model leaves these at 0
    pitch: float
    roll_rate: float
    pitch_rate: float
    thrust: float  # m/s^2 beyond the weight
    integral: float  # of the throttle, beyond the hover's
    loop_x: float  # these are the other autopilots' own: PX4's integrator, or ArduPilot's reference velocity
    loop_y: float
    shaped_x: float  # the acceleration that they are after
    shaped_y: float
    shaped_yaw_rate: float


@kernel
def axes(body: Body) -> tuple[Point, Point, Point]:
    """The body's forward, left and up, in the world's frame."""
    (cr, sr), (cp, sp), (cy, sy) = direction(body.roll), direction(body.pitch), direction(body.yaw)
    left, up = rotate(sp * sr, cr, cy, sy), rotate(sp * cr, -sr, cy, sy)
    return Point(cy * cp, sy * cp, -sp), Point(left[0], left[1], cp * sr), Point(up[0], up[1], cp * cr)


@kernel
def advance(body: Body, setpoint: Point, yaw_rate: float, duration: float, response: float, height: float) -> None:
    """Fly for `duration` with a velocity setpoint and a yaw rate held.

    `response` scales how quickly the vehicle tilts and turns. `height` is the goal of moveByVelocityZ, which
    SimpleFlight mixes into its velocity error; NaN for moveByVelocity.
    """
    steps = max(math.ceil(duration / _STEP - 1e-9), 1)
    dt = duration / steps
    for _ in range(steps):
        forward, left, up = axes(body)
        error = Point(setpoint.x - body.vx, setpoint.y - body.vy, setpoint.z - body.vz)
        lift = dot(error, up) if math.isnan(height) else error.z
        error = error if math.isnan(height) else Point(error.x, error.y, height - body.vz)
        roll = -_MAX_TILT * clip(_TILT_GAIN * response * dot(error, left), -1.0, 1.0)
        pitch = _MAX_TILT * clip(_TILT_GAIN * response * dot(error, forward), -1.0, 1.0)
        body.roll_rate += (_RATE_GAIN * response * (roll - body.roll) - body.roll_rate) * lag_share(dt / _RATE_LAG)
        body.pitch_rate += (_RATE_GAIN * response * (pitch - body.pitch) - body.pitch_rate) * lag_share(dt / _RATE_LAG)
        body.yaw_rate += (yaw_rate - body.yaw_rate) * lag_share(dt * response / _SPIN_LAG)
        body.integral = clip(body.integral + _CLIMB_GAIN * lift * dt, -1 - _HOVER, 1 - _HOVER)
        throttle = clip(_CLIMB_GAIN * lift + body.integral + _HOVER, -1.0, 1.0)
        body.thrust += (_MAX_THRUST * max((1 + throttle) / 2, _IDLE) - GRAVITY - body.thrust) * lag_share(
            dt / _THRUST_LAG
        )
        _move(body, up, dt)


@kernel
def _move(body: Body, up: Point, dt: float) -> None:
    (cr, sr), (cp, sp) = direction(body.roll), direction(body.pitch)
    turn = (body.pitch_rate * sr + body.yaw_rate * cr) / cp
    body.roll += (body.roll_rate + turn * sp) * dt
    body.pitch += (body.pitch_rate * cr - body.yaw_rate * sr) * dt
    body.yaw = wrap(body.yaw + turn * dt)
    thrust, speed = GRAVITY + body.thrust, math.sqrt(body.vx**2 + body.vy**2 + body.vz**2)
    body.ax, body.ay = thrust * up.x, thrust * up.y
    body.vx += (body.ax - _DRAG * speed * body.vx) * dt
    body.vy += (body.ay - _DRAG * speed * body.vy) * dt
    body.vz += (thrust * up.z - GRAVITY - _VERTICAL_DRAG * speed * body.vz) * dt
    body.x, body.y, body.z = body.x + body.vx * dt, body.y + body.vy * dt, body.z + body.vz * dt


@kernel
def advance_level(body: Body, setpoint: tuple[float, float], yaw_rate: float, duration: float, response: float) -> None:
    """`advance` in the plane, with an east and north setpoint."""
    steps = max(math.ceil(duration / _LEVEL_STEP - 1e-9), 1)
    dt = duration / steps
    gain = _VELOCITY_GAIN * response
    tilt_share, yaw_share = lag_share(dt * response / _TILT_LAG), lag_share(dt * response / _YAW_LAG)
    x, y, yaw, rate = body.x, body.y, body.yaw, body.yaw_rate
    vx, vy, ax, ay = body.vx, body.vy, body.ax, body.ay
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
    body.x, body.y, body.yaw, body.yaw_rate = x, y, wrap(yaw), rate
    body.vx, body.vy, body.ax, body.ay = vx, vy, ax, ay


@kernel
def lag_share(time_constants: float) -> float:
    """The share of its error that a first-order lag removes in this time; stable for any step."""
    return time_constants / (1 + 0.5 * time_constants + time_constants * time_constants / (2 + 2 * time_constants))


@kernel
def advance_ideal(body: Body, command: Command, duration: float) -> None:
    """The ideal unicycle: it flies its command at once, along its heading."""
    speed, yaw_rate = command.speed, command.yaw_rate
    body.z, body.vz = body.z + command.climb * duration, command.climb
    midway = body.yaw + yaw_rate * duration / 2
    body.x += speed * math.cos(midway) * duration
    body.y += speed * math.sin(midway) * duration
    body.yaw, body.yaw_rate = wrap(body.yaw + yaw_rate * duration), yaw_rate
    body.vx, body.vy = speed * math.cos(body.yaw), speed * math.sin(body.yaw)


def attitude(body: Body) -> Array:
    """The rotation from the body to the world."""
    return matrix_from_euler(body.roll, body.pitch, body.yaw)
