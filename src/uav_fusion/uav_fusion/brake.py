"""The brake: no speed from which the vehicle could not stop inside the space that it knows to be free."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import FRAME_PERIOD, Config
from uav_core.geometry import distance_to_bounds, length, rotate, wrap
from uav_core.kernel import FAR, Array, Bounds, Motion, Record, bearing_of, kernel
from uav_core.timeouts import stale_after
from uav_fusion.blend import limit
from uav_perception.points import POINTS, Points, free_runs, remember_points
from uav_perception.views import VIEWS, in_open_view, known_free, remember_view

BRAKE = np.dtype([("points", POINTS), ("views", VIEWS), ("look", "f8"), ("look_until", "f8"), ("flowing", "f8")])

CLEAR, OBSTACLE, UNSEEN, GEOFENCE, RANGE, SLOW_SENSORS, LOOKING = range(7)
REASONS = (
    "nothing limits the speed",
    "braking for an obstacle",
    "braking for space that has not been seen",
    "braking for the geofence",
    "the scan does not reach far enough to stop from a higher speed",
    "slow sensors lower the top speed",
    "turning to find a way on",
)

_TURN_LEAD = 0.3  # s: how far into the commanded turn the velocity gets before braking could begin
_SWING = 0.4  # s for which the present turn goes on, if a frame is lost just before braking
_SAME_RUN = 0.04  # m between two runs at their far end, within which checking one will do
_DRIFTING = 0.15  # m/s: below this, the direction of the velocity is noise
_EXCESS_GAIN = 2.0  # the vehicle lags its command, so speed above the limit is taken off the command too
_STALL = 1.5  # s at a standstill, against the policy's wish, before looking for a way out
_LOOK_RATE, _LOOK_TIME = math.radians(30), 0.8  # rad/s, s


@kernel
def stopping_distance(config: Config, speed: float, period: float) -> float:
    """Metres flown from a frame to rest, with frames every `period` seconds."""
    return speed * (config.safety.latency + period) + speed * speed / (2 * config.safety.deceleration)


@kernel
def stoppable_speed(config: Config, distance: float, period: float) -> float:
    """The inverse of `stopping_distance`."""
    lost = config.safety.deceleration * (config.safety.latency + period)
    return math.sqrt(lost * lost + 2 * config.safety.deceleration * distance) - lost


@kernel
def take_in(config: Config, state: Record, scan: Array, motion: Motion, period: float) -> Points:
    """Remember a frame, and return the obstacle points for `brake`. It needs no command, so it can run first."""
    # Out to the longest stop, whatever the speed now, since the next frame may have a camera missing.
    longest = stopping_distance(config, max(config.limits.max_speed, length(motion.vx, motion.vy)), period)
    remember_view(state["views"], scan, motion)
    return remember_points(config, state["points"], scan, motion, longest + config.clear_radius)


@kernel
def brake(
    config: Config,
    state: Record,
    points: Points,
    motion: Motion,
    fence: Bounds,
    period: float,
    command: tuple[float, float],
    policy_turn: float,
) -> tuple[float, float, int]:
    """The speed and yaw rate that are safe in the frame last taken in, with what limited them."""
    speed, yaw_rate = command
    moving = length(motion.vx, motion.vy)
    needed = stopping_distance(config, max(speed, moving), period) + 0.01

    # The vehicle stops along its velocity, which may stay as it is, swing on with the present turn, or
    # go where it is sent.
    sent = motion.yaw + yaw_rate * _TURN_LEAD
    run, reason, side = _clear_run(config, state, points, motion, fence, sent, needed)
    course = math.atan2(motion.vy, motion.vx)
    for other in (course, course + motion.yaw_rate * _SWING):
        if moving > _DRIFTING and abs(wrap(other - sent)) * needed > _SAME_RUN:
            slide = _clear_run(config, state, points, motion, fence, other, needed)
            if slide[0] < run:
                run, reason, side = slide
    allowed = stoppable_speed(config, run, period)
    if reason != CLEAR:
        allowed = max(allowed - _EXCESS_GAIN * max(moving - allowed, 0.0), 0.0)
    top_speed = config.limits.max_speed * _sensor_share(config, period)
    if top_speed < allowed:
        allowed, reason = top_speed, SLOW_SENSORS
    if allowed >= speed:
        allowed, reason = speed, CLEAR

    if reason == GEOFENCE:  # the APF knows nothing of the fence, and would push the vehicle into it
        yaw_rate = limit(config, (allowed, policy_turn), allowed, 0.0)[1]
    stalled = reason != CLEAR and max(allowed, moving) < _DRIFTING
    if not stalled:
        state["flowing"] = motion.t
    elif motion.t >= state["look_until"] and (reason == UNSEEN or motion.t > state["flowing"] + _STALL):
        # Only a look can clear unseen space, and no policy knows what the brake has not seen.
        state["look"] = side if reason == UNSEEN else _way_out(config, state, points, motion, fence, policy_turn)
        state["look_until"] = motion.t + _LOOK_TIME
    if motion.t < state["look_until"] and state["look"] != 0 and speed > 0:
        return 0.0, state["look"] * min(_LOOK_RATE, math.radians(config.limits.max_yaw_rate)), LOOKING
    return allowed, yaw_rate, reason


@kernel
def _way_out(config: Config, state: Record, points: Points, motion: Motion, fence: Bounds, policy_turn: float) -> float:
    """Which way to turn, or 0. At a standstill, the APF can cancel the turn that would free the vehicle."""
    if abs(policy_turn) > _LOOK_RATE / 2:
        return math.copysign(1.0, policy_turn)
    for side in (1.0, -1.0):
        if (
            _clear_run(config, state, points, motion, fence, motion.yaw + side * _LOOK_RATE * _LOOK_TIME, 1.0)[1]
            == CLEAR
        ):
            return side
    return 0.0


@kernel
def _sensor_share(config: Config, period: float) -> float:
    """The share of top speed at which no more is flown blind, before input is stale, than at 10 Hz."""
    timeout = config.safety.timeout
    share = 1.15 * stale_after(timeout, FRAME_PERIOD) / stale_after(timeout, period)  # 15% for jitter
    return 1.0 if share >= 1 else share


@kernel
def _clear_run(
    config: Config, state: Record, points: Points, motion: Motion, fence: Bounds, course: float, needed: float
) -> tuple[float, int, float]:
    """How far the vehicle can go along `course` (in odom), what ends the run, and on which side if unseen."""
    radius = config.clear_radius
    cos, sin = math.cos(course), math.sin(course)
    run, reason, bearing = needed, CLEAR, np.array([course - motion.yaw])
    ends = (
        (config.perception.max_range - 2 * radius, RANGE),
        (distance_to_bounds(fence, motion.x, motion.y, cos, sin, config.safety.margin), GEOFENCE),
        (float(free_runs(points[0], points[1], np.cos(bearing), np.sin(bearing), radius)[0]), OBSTACLE),
    )
    for distance, cause in ends:
        if distance < run:
            run, reason = max(distance, 0.0), cause
    seen, side = _seen_run(config, state["views"], motion, cos, sin, run)
    return (seen, UNSEEN, side) if seen < run else (run, reason, 0.0)


@kernel
def _seen_run(config: Config, views: Record, motion: Motion, cos: float, sin: float, run: float) -> tuple[float, float]:
    """How much of `run` keeps the vehicle's nose and shoulders in space that was seen free."""
    radius, bearing = config.vehicle.radius, bearing_of(cos, sin) - motion.yaw
    own = math.cos(bearing), math.sin(bearing)
    # Once the vehicle is all in the open view and stays there, only obstacles count, and `run` has those.
    staying = in_open_view(config, views, FAR * own[0], FAR * own[1])
    passed = 0.0
    while passed < run:
        # Unseen space is a wedge from the cameras, so the probes can thin out with distance.
        station, in_the_open = min(passed + 0.12 + 0.3 * passed, run), staying
        for side in (0.0, 1.0, -1.0):
            along, across = station + radius * (1 - 0.7 * abs(side)), 0.95 * side * radius
            forward, left = rotate(along, across, own[0], own[1])
            if not in_open_view(config, views, forward, left):
                in_the_open = False
                east, north = rotate(along, across, cos, sin)
                if not known_free(config, views, motion, east, north):
                    return passed, side
        passed = run if in_the_open else station
    return run, 0.0
