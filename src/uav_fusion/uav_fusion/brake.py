"""The brake: no command from which the vehicle could not stop inside the space that it knows to be free.

A stop carries on as it was going until the braking acts, and from there is level, since a climb ends much sooner
than a run. The whole of that path is swept through the model of space.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from uav_core.config import FRAME_PERIOD, Config
from uav_core.geometry import length, wrap
from uav_core.kernel import kernel
from uav_core.motion import Bounds, Command, Motion, Point, moved, point_of
from uav_core.stopping import stoppable_speed, stopping_distance
from uav_core.timeouts import stale_after
from uav_perception.crossings import run_to_crossing
from uav_perception.space import Space
from uav_perception.sweep import CLEAR, RANGE, RESOLUTION, Run, free_run

SLOW_SENSORS, MOVER = RESOLUTION + 1, RESOLUTION + 2
LIMITS = ("none", "obstacle", "unseen", "geofence", "range", "resolution", "slow_sensors", "mover")
REASONS = (
    "nothing limits the speed",
    "braking for an obstacle",
    "braking for space that has not been seen",
    "braking for the geofence",
    "the scan does not reach far enough to stop from a higher speed",
    "the cameras' pixels are too coarse to show safety.thinnest in time to stop from a higher speed",
    "slow sensors lower the top speed",
    "braking to let a moving obstacle cross",
)

_TURN_LEAD = 0.3  # s: how far into the commanded turn the velocity gets before braking could begin
_SWING = 0.4  # s for which the present turn goes on, if a frame is lost just before braking
_SAME_RUN = 0.04  # m between two paths at their far end, within which checking one will do
_DRIFTING = 0.15  # m/s: below this, the direction of the velocity is noise
_GENTLE = 0.35  # rise over run
_EXCESS_GAIN = 2.0  # the vehicle lags its command, so speed above the limit is taken off the command too


class Conditions(NamedTuple):
    motion: Motion
    fence: Bounds
    period: float  # s between frames
    radius: float  # m kept between the centre and obstacles


@kernel
def brake(config: Config, space: Space, now: Conditions, wanted: Command) -> tuple[Command, int]:
    """The nearest command to `wanted` that is safe, with what limited it."""
    motion = now.motion
    moving, sent = length(motion.vx, motion.vy), motion.yaw + wanted.yaw_rate * _TURN_LEAD
    fastest = max(wanted.speed, moving)
    allowed, climb, reason = _along_command(config, space, now, sent, fastest, wanted.climb)
    # The vehicle stops along its velocity, which may also stay as it is, or swing on with the present turn.
    course, far = math.atan2(motion.vy, motion.vx), stopping_distance(config, fastest, now.period)
    for other in (course, course + motion.yaw_rate * _SWING):
        apart = abs(wrap(other - sent)) * far + abs(motion.vz - climb) * (config.safety.latency + now.period)
        if moving > _DRIFTING and apart > _SAME_RUN:
            gain = (fastest - moving) * max(math.cos(other - sent), 0.0)  # the command adds only its part along that
            speed, limit = _allowed(config, space, now, other, moving + gain, motion.vz)
            if speed < allowed:
                allowed, reason = speed, limit
    crossing = run_to_crossing(space.summary.tracks, motion, sent, fastest, far, now.radius)
    yielding = stoppable_speed(config, crossing, now.period)
    if crossing < far and yielding < allowed:
        allowed, reason = yielding, MOVER
    if reason != CLEAR:
        allowed = max(allowed - _EXCESS_GAIN * max(moving - allowed, 0.0), 0.0)
    top_speed = config.limits.max_speed * _sensor_share(config, now.period)
    if top_speed < allowed:
        allowed, reason = top_speed, SLOW_SENSORS
    if allowed >= wanted.speed:
        # While the vehicle slows to its command, its path steepens. On a route's slope, the margin covers that.
        steep = moving > wanted.speed and abs(climb) > _GENTLE * wanted.speed
        if steep and _allowed(config, space, now, sent, wanted.speed, climb)[1] != CLEAR:
            climb = 0.0
        return Command(wanted.speed, wanted.yaw_rate, climb), CLEAR
    # At a lower speed the same slope is a path of its own, which levels off sooner.
    climb *= allowed / wanted.speed
    sloping, limit = _allowed(config, space, now, sent, allowed, climb) if climb != 0 else (allowed, CLEAR)
    if limit in (RANGE, RESOLUTION):  # these end every slope alike
        allowed = min(allowed, sloping)
    elif limit != CLEAR:
        allowed, climb = min(allowed, _allowed(config, space, now, sent, allowed, 0.0)[0]), 0.0
    return Command(allowed, wanted.yaw_rate, climb), reason


@kernel
def _along_command(
    config: Config, space: Space, now: Conditions, heading: float, speed: float, climb: float
) -> tuple[float, float, int]:
    """The allowed speed, the climb and the limit. A climb that is in the way is flattened before speed is lost."""
    best = (-1.0, 0.0, CLEAR)
    for share in (1.0, 0.5, 0.0):
        allowed, limit = _allowed(config, space, now, heading, speed, share * climb)
        if min(allowed, speed) > 1.2 * best[0]:
            best = (allowed, share * climb, limit)
        if limit == CLEAR or climb == 0:
            break
    return best


@kernel
def _allowed(
    config: Config, space: Space, now: Conditions, heading: float, speed: float, climb: float
) -> tuple[float, int]:
    """Infinity if a stop from this velocity is clear, and else the speed that its free part allows; and the limit."""
    run = _sweep_stop(config, space, now, heading, speed, climb)
    return math.inf if run.limit == CLEAR else stoppable_speed(config, run.length, now.period), run.limit


@kernel
def _sweep_stop(config: Config, space: Space, now: Conditions, heading: float, speed: float, climb: float) -> Run:
    """The run is measured over the ground."""
    level, start, done = Point(math.cos(heading), math.sin(heading), 0.0), point_of(now.motion), 0.0
    if climb != 0:
        pace, delay = length(speed, climb), config.safety.latency + now.period
        way = Point(level.x * speed / pace, level.y * speed / pace, climb / pace)
        run = free_run(config, space, now.motion, now.fence, start, way, pace * delay, now.radius)
        if run.limit != CLEAR:
            return Run(run.length * speed / pace, run.limit, run.bearing)
        start, done = moved(start, way, pace * delay), speed * delay
    rest = stopping_distance(config, speed, now.period) - done + 0.01 * (speed > 0)
    run = free_run(config, space, now.motion, now.fence, start, level, rest, now.radius)
    return Run(done + run.length, run.limit, run.bearing)


@kernel
def _sensor_share(config: Config, period: float) -> float:
    """The share of top speed at which no more is flown blind, before input is stale, than at 10 Hz."""
    timeout = config.safety.timeout
    share = 1.15 * stale_after(timeout, FRAME_PERIOD) / stale_after(timeout, period)  # 15% for jitter
    return 1.0 if share >= 1 else share
