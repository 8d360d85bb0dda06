"""How the vehicle moves under each autopilot. tests/test_autopilot_models.py holds these to recorded flights."""

from __future__ import annotations

import math

from uav_core.config import Config
from uav_core.geometry import GRAVITY, clip, length, rotate, wrap
from uav_core.kernel import direction, kernel
from uav_core.motion import Point
from uav_core.settings.autopilots import AIRSIM, ARDUPILOT, PX4
from uav_sim.dynamics import Body, advance, lag_share

_STEP = 0.01  # s


@kernel
def advance_as(
    config: Config, body: Body, setpoint: Point, yaw_rate: float, duration: float, response: float, height: float
) -> None:
    """`dynamics.advance`, for the autopilot that `vehicle.autopilot` names."""
    model = config.vehicle.model
    if model == AIRSIM:
        advance(body, setpoint, yaw_rate, duration, response, height)
        return
    steps = max(math.ceil(duration / _STEP - 1e-9), 1)
    dt = duration / steps
    for _ in range(steps):
        if model == PX4:
            _px4(body, setpoint, yaw_rate, dt, response)
        elif model == ARDUPILOT:
            _ardupilot(body, setpoint, yaw_rate, dt, response)
        else:
            _gazebo(body, setpoint, yaw_rate, dt, response)
        body.x, body.y, body.z = body.x + body.vx * dt, body.y + body.vy * dt, body.z + body.vz * dt
        body.yaw = wrap(body.yaw + body.yaw_rate * dt)
    _lean(body, duration)


@kernel
def _px4(body: Body, setpoint: Point, yaw_rate: float, dt: float, response: float) -> None:
    """A PID loop on velocity. Its integrator holds the drag of cruising, which gives a stop its long tail."""
    drag, gain = 1.02, 1.84 * response  # 1/s
    east, north = setpoint.x - body.vx, setpoint.y - body.vy
    body.loop_x, body.loop_y = body.loop_x + 0.35 * east * dt, body.loop_y + 0.35 * north * dt
    ax = gain * east + body.loop_x - 0.24 * (body.ax - drag * body.vx)
    ay = gain * north + body.loop_y - 0.24 * (body.ay - drag * body.vy)
    ax, ay = _limited(ax, ay, GRAVITY)
    _follow(body, ax, ay, dt * response, 0.03, 0.27, drag, dt)
    body.vz += (clip(setpoint.z, -1.5, 3.0) - body.vz) * lag_share(dt / 0.3)
    _turn(body, yaw_rate, dt * response, 0.13, 0.33)


@kernel
def _ardupilot(body: Body, setpoint: Point, yaw_rate: float, dt: float, response: float) -> None:
    """It shapes a reference velocity, with limits on acceleration and jerk, and follows that closely."""
    gain = 2.11 * response  # 1/s
    ax, ay = _limited(gain * (setpoint.x - body.loop_x), gain * (setpoint.y - body.loop_y), 2.43)
    east, north = _limited(ax - body.shaped_x, ay - body.shaped_y, 5.6 * response * dt)
    body.shaped_x, body.shaped_y = body.shaped_x + east, body.shaped_y + north
    body.loop_x, body.loop_y = body.loop_x + body.shaped_x * dt, body.loop_y + body.shaped_y * dt
    body.ax, body.ay = (body.loop_x - body.vx) / 0.11, (body.loop_y - body.vy) / 0.11
    body.vx, body.vy = body.vx + body.ax * dt, body.vy + body.ay * dt
    body.vz += clip(4.0 * (clip(setpoint.z, -1.5, 2.5) - body.vz), -1.0, 1.0) * dt
    _turn(body, yaw_rate, dt * response, 0.25, 0.11)


@kernel
def _gazebo(body: Body, setpoint: Point, yaw_rate: float, dt: float, response: float) -> None:
    """MulticopterVelocityControl, with our quadrotor's gains: proportional alone, so that rotor drag slows it."""
    gain = 2.7 * response  # 1/s
    ax, ay = clip(gain * (setpoint.x - body.vx), -4.0, 4.0), clip(gain * (setpoint.y - body.vy), -4.0, 4.0)
    _follow(body, ax, ay, dt * response, 0.05, 0.15, 0.31, dt)
    body.vz += clip(2.7 * (setpoint.z - body.vz), -3.0, 3.0) * dt
    _turn(body, yaw_rate, dt * response, 0.08, 0.16)


@kernel
def _limited(x: float, y: float, most: float) -> tuple[float, float]:
    scale = most / max(length(x, y), most)
    return x * scale, y * scale


@kernel
def _follow(
    body: Body, ax: float, ay: float, elapsed: float, first: float, second: float, drag: float, dt: float
) -> None:
    """The thrust follows (ax, ay) through two lags (s)."""
    share = lag_share(elapsed / first)
    body.shaped_x, body.shaped_y = (
        body.shaped_x + (ax - body.shaped_x) * share,
        body.shaped_y + (ay - body.shaped_y) * share,
    )
    share = lag_share(elapsed / second)
    body.ax, body.ay = body.ax + (body.shaped_x - body.ax) * share, body.ay + (body.shaped_y - body.ay) * share
    body.vx, body.vy = body.vx + (body.ax - drag * body.vx) * dt, body.vy + (body.ay - drag * body.vy) * dt


@kernel
def _turn(body: Body, yaw_rate: float, elapsed: float, first: float, second: float) -> None:
    """The yaw rate follows its setpoint through two lags (s)."""
    body.shaped_yaw_rate += (yaw_rate - body.shaped_yaw_rate) * lag_share(elapsed / first)
    body.yaw_rate += (body.shaped_yaw_rate - body.yaw_rate) * lag_share(elapsed / second)


@kernel
def _lean(body: Body, duration: float) -> None:
    """Tilt the body along its thrust, as the cameras will show."""
    cos, sin = direction(body.yaw)
    forward, left = rotate(body.ax, body.ay, cos, -sin)
    roll, pitch = -math.atan2(left, length(forward, GRAVITY)), math.atan2(forward, GRAVITY)
    body.roll_rate, body.pitch_rate = (
        (roll - body.roll) / max(duration, 1e-6),
        (pitch - body.pitch) / max(duration, 1e-6),
    )
    body.roll, body.pitch = roll, pitch
