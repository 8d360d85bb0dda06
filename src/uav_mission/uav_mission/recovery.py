"""Recovery: steering for the policy while it is stalled against something. The brake still has the last word.

With a route, the vehicle creeps along it until the way is open. With none, it only spins to find a way on. Where
unseen space is what holds it back, it turns to look at that.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from uav_core.config import Config
from uav_core.geometry import clip, length, wrap
from uav_core.kernel import kernel, store
from uav_core.motion import Bounds, Command, Motion, Point, distance, level_distance, minus, moved, point_of
from uav_core.struct import Struct
from uav_mission.progress import Gain, Progress, note_gain, restart_progress, stalled_for
from uav_mission.route import Route, advance, along, length_left
from uav_perception.free_space import assumed_free
from uav_perception.space import Space
from uav_perception.sweep import CLEAR, UNSEEN, Run, clearance, free_run, obstacle_run, squeeze_radius

_RESTING = 0.15  # m/s
_UNSEEN_STALL, _STALL, _WANDERING = 0.3, 1.0, 4.0  # s before a recovery: at unseen space, at rest, getting nowhere
_BALKING = 2.0  # s without a gain along the route, before a tight place
_MOVER_PATIENCE = 5.0  # s more beside a mover, which the policy dodges better
_FLANK = math.radians(70)
_FACING = 0.3  # rad off the way at which a look ends; the turn carries on that far
_SPIN_RATE, _SPIN_TIME = math.radians(30), 0.8  # rad/s, s
_LOOK_TIME = 10.0  # s that a look may take
_CREEP_SPEED, _CREEP_GAIN = 1.5, 2.5  # m/s; rad/s for a radian off the heading
_CREEP_TIMEOUT = 5.0  # s of creeping within one vehicle radius, after which the route is at fault
_TURNS = (0.0, 0.17, -0.17, 0.35, -0.35, 0.6, -0.6, 0.9, -0.9)  # rad off the route that are tried
_GRADIENTS = (0.0, 0.25, -0.25, 0.6, -0.6)  # added to the route's


class Recovery(Struct):
    active: bool  # out
    command: Command  # out
    limit: int  # out: what last stood in the way, as in `Run`
    blocked: bool  # out: creeping has failed at `carrot`
    carrot: Point
    creeping: bool
    began_at: Point
    held_back: float  # s at rest against the policy's wish
    look_heading: float  # the way that must be seen to be free
    look_left: float  # s
    spin: float  # 1 for left, -1 for right
    spin_left: float  # s
    progress: Progress
    gain: Gain


class Situation(NamedTuple):
    motion: Motion
    fence: Bounds
    policy: Command  # what the policy last asked for
    waypoint: Point
    narrows: bool  # the route is about to pass through a tight place
    dt: float  # s since the last frame


@kernel
def reset_recovery(recovery: Recovery) -> None:
    recovery.active = recovery.creeping = recovery.blocked = False
    recovery.held_back = recovery.spin_left = recovery.look_left = 0.0
    restart_progress(recovery.progress)
    recovery.gain.left, recovery.gain.idle = -math.inf, 0.0


@kernel
def recover(config: Config, recovery: Recovery, space: Space, route: Route, now: Situation) -> None:
    recovery.blocked, recovery.spin_left = False, recovery.spin_left - now.dt
    if route.count > 0:
        note_gain(recovery.gain, length_left(route, point_of(now.motion)), config.vehicle.radius, now.dt)
    if recovery.creeping and (route.count == 0 or (not now.narrows and _way_is_open(config, recovery, space, now))):
        reset_recovery(recovery)
    if not recovery.creeping and recovery.spin_left <= 0 and recovery.look_left <= 0:
        _begin_if_stalled(config, recovery, space, route, now)
    if recovery.creeping:
        _creep(config, recovery, space, route, now)
    if recovery.look_left > 0:
        _look(config, recovery, space, now)
    if recovery.spin_left > 0:
        store(recovery.command, Command(0.0, recovery.spin * _SPIN_RATE, 0.0))
    recovery.active = recovery.creeping or recovery.spin_left > 0 or recovery.look_left > 0


@kernel
def look_before_moving(config: Config, recovery: Recovery, bearing: float) -> None:
    """A narrow view leaves out the flanks of the first metres, and from further on they are too near to be seen."""
    if config.cameras.narrow:
        recovery.look_heading, recovery.look_left = bearing, _LOOK_TIME


@kernel
def _look(config: Config, recovery: Recovery, space: Space, now: Situation) -> None:
    """Turn towards what is unseen along `look_heading`, until that is seen or looking is of no use; then back."""
    run = _level_run(config, space, now, recovery.look_heading, 4 * config.vehicle.radius)
    if run.limit == UNSEEN:
        run = Run(run.length, UNSEEN, _flank_first(config, space, now.motion, recovery.look_heading, run.bearing))
    error = wrap((run.bearing if run.limit == UNSEEN else recovery.look_heading) - now.motion.yaw)
    recovery.look_left = recovery.look_left - now.dt if run.limit == UNSEEN or abs(error) > _FACING else 0.0
    if run.limit == UNSEEN and abs(error) < 0.05:
        recovery.look_left, recovery.spin, recovery.spin_left = 0.0, math.copysign(1.0, error), _SPIN_TIME
    if recovery.look_left > 0:
        store(recovery.command, Command(0.0, _CREEP_GAIN * error + math.copysign(0.2, error), 0.0))


@kernel
def _flank_first(config: Config, space: Space, motion: Motion, heading: float, unseen: float) -> float:
    """At the start, one turn from flank to flank shows all that lies between them. Elsewhere, `unseen`."""
    history, out = space.free.history, config.clear_radius - config.safety.margin / 3
    if level_distance(point_of(motion), history.start) < config.safety.margin:
        nearer = math.copysign(_FLANK, wrap(motion.yaw - heading))
        for bearing in (heading + nearer, heading - nearer):
            point = moved(point_of(history.start), Point(math.cos(bearing), math.sin(bearing), 0.0), out)
            if not assumed_free(config, history, point):
                return bearing
    return unseen


@kernel
def _level_run(config: Config, space: Space, now: Situation, heading: float, wanted: float) -> Run:
    way = Point(math.cos(heading), math.sin(heading), 0.0)
    return free_run(config, space, now.motion, now.fence, point_of(now.motion), way, wanted, config.clear_radius)


@kernel
def _begin_if_stalled(config: Config, recovery: Recovery, space: Space, route: Route, now: Situation) -> None:
    motion, radius, here = now.motion, config.vehicle.radius, point_of(now.motion)
    wandering = stalled_for(recovery.progress, here, min(3 * radius, config.limits.max_speed), now.dt)
    ahead = Run(radius, CLEAR, 0.0)
    if length(motion.vx, motion.vy) < min(_RESTING, config.limits.max_speed / 4):
        ahead = _level_run(config, space, now, motion.yaw, radius / 2)
        recovery.limit = ahead.limit
    recovery.held_back = recovery.held_back + now.dt if ahead.limit != CLEAR and now.policy.speed > 0 else 0.0
    patience = _MOVER_PATIENCE if _beside_a_mover(config, space) else 0.0
    stalled = recovery.held_back > (_UNSEEN_STALL if ahead.limit == UNSEEN else _STALL + patience)
    if route.count > 0:
        # A policy that wanders in the open, or asks for nothing, is left to it: its score must be its own.
        trying = now.policy.speed > 0 or abs(now.policy.yaw_rate) > 0
        hemmed_in = wandering > _WANDERING + patience and clearance(space, here, 4 * radius) < 4 * radius
        # Before a door, a policy may fly in circles.
        balking = now.narrows and recovery.gain.idle > _BALKING + patience / 2
        if stalled or (trying and (hemmed_in or balking)):
            recovery.creeping = True
            store(recovery.began_at, here)
            restart_progress(recovery.progress)
    elif stalled and ahead.limit == UNSEEN:
        recovery.look_heading, recovery.look_left = motion.yaw, _LOOK_TIME
    elif stalled:
        recovery.spin = _way_out(config, space, now)
        recovery.spin_left = _SPIN_TIME * abs(recovery.spin)


@kernel
def _beside_a_mover(config: Config, space: Space) -> bool:
    near = False
    for mover in space.summary.movers:
        near |= 0 < mover < 8 * config.vehicle.radius
    return near


@kernel
def _way_out(config: Config, space: Space, now: Situation) -> float:
    """Which way to spin, or 0. At a standstill, the APF can cancel the turn that would free the vehicle."""
    if abs(now.policy.yaw_rate) > _SPIN_RATE / 2:
        return math.copysign(1.0, now.policy.yaw_rate)
    for side in (1.0, -1.0):
        if _level_run(config, space, now, now.motion.yaw + side * _SPIN_RATE * _SPIN_TIME, 1.0).limit == CLEAR:
            return side
    return 0.0


@kernel
def _way_is_open(config: Config, recovery: Recovery, space: Space, now: Situation) -> bool:
    """Whether the vehicle has got past the place, and faces a waypoint that the policy can fly to."""
    here, radius = point_of(now.motion), config.vehicle.radius
    target = Point(now.waypoint.x, now.waypoint.y, here.z if math.isnan(now.waypoint.z) else now.waypoint.z)
    offset, far = minus(target, here), max(distance(target, here), 1e-6)
    if (
        distance(here, recovery.began_at) < 2 * radius
        or abs(wrap(math.atan2(offset.y, offset.x) - now.motion.yaw)) > 0.5
    ):
        return False
    way, wanted = Point(offset.x / far, offset.y / far, offset.z / far), min(far, 6 * radius)
    return obstacle_run(space, here, way, wanted, config.clear_radius + config.safety.margin / 3) >= wanted


@kernel
def _creep(config: Config, recovery: Recovery, space: Space, route: Route, now: Situation) -> None:
    motion, radius, here = now.motion, config.vehicle.radius, point_of(now.motion)
    carrot = along(route, advance(route, here), 2 * radius + 0.4 * length(motion.vx, motion.vy))
    carrot = Point(carrot.x, carrot.y, here.z if math.isnan(now.waypoint.z) else carrot.z)
    store(recovery.carrot, carrot)
    if stalled_for(recovery.progress, here, min(radius, config.limits.max_speed), now.dt) > _CREEP_TIMEOUT:
        recovery.blocked = True
        restart_progress(recovery.progress)
    heading = math.atan2(carrot.y - here.y, carrot.x - here.x)
    gradient, run = 0.0, Run(0.0, CLEAR, 0.0)
    if abs(wrap(heading - motion.yaw)) < 1.2:
        heading, gradient, run = _best_way(config, space, now, carrot, heading)
        recovery.limit = run.limit
    error = wrap(heading - motion.yaw)
    speed = min(_CREEP_SPEED, 1.5 * run.length) * max(1 - (error / 0.45) ** 2, 0.0)
    store(recovery.command, Command(speed, _CREEP_GAIN * error - 0.3 * motion.yaw_rate, gradient * speed))
    idle = recovery.spin_left <= 0 and recovery.look_left <= 0
    if run.limit == UNSEEN and run.length < 0.1 * radius and abs(error) < 0.1 and idle:
        recovery.look_heading, recovery.look_left = heading, _LOOK_TIME


@kernel
def _best_way(config: Config, space: Space, now: Situation, carrot: Point, bearing: float) -> tuple[float, float, Run]:
    """The heading and gradient, near those of the carrot, whose free run ends nearest to it."""
    here, far = point_of(now.motion), distance(carrot, point_of(now.motion))
    direct = clip((carrot.z - here.z) / max(level_distance(carrot, here), 1e-3), -0.6, 0.6)
    radius, best, least = squeeze_radius(config, space, here), (bearing, direct, Run(0.0, CLEAR, 0.0)), math.inf
    for index in range(1 if math.isnan(now.waypoint.z) else len(_GRADIENTS)):
        gradient = direct + _GRADIENTS[index]
        level = 1 / length(1.0, gradient)
        for turn in _TURNS:
            way = Point(level * math.cos(bearing + turn), level * math.sin(bearing + turn), level * gradient)
            run = free_run(config, space, now.motion, now.fence, here, way, far, radius)
            # Getting anywhere counts for a little, or no way that first leads aside would ever be taken.
            miss = distance(moved(here, way, run.length), carrot) - 0.5 * run.length + 1e-3 * abs(turn)
            if miss < least - 1e-3:
                best, least = (bearing + turn, gradient, run), miss
            if run.limit == CLEAR and turn == 0 and index == 0:
                return best
    return best
