"""The navigator's step: from a goal and the model of space to a waypoint, a recovery or an outcome."""

from __future__ import annotations

import math
from typing import Annotated

from uav_core.config import Config
from uav_core.geometry import clip, length
from uav_core.jit import inlined
from uav_core.kernel import Array, kernel, store
from uav_core.motion import (
    Bounds,
    Command,
    Motion,
    Point,
    bounds_from,
    command_from,
    goal_distance,
    has_heights,
    point_of,
)
from uav_core.outcome import FLYING, REACHED, STUCK, UNREACHABLE
from uav_core.struct import Struct
from uav_mission.costmap import Costmap, deflate, in_sight, inflate, make_costmap, reset_inflation
from uav_mission.planner import Request, Workspace
from uav_mission.progress import Progress, restart_progress, stalled_for
from uav_mission.recovery import Recovery, Situation, look_before_moving, recover, reset_recovery
from uav_mission.route import Route, cost_to_beat, drop_route, narrows_ahead, pick_waypoint, plan, plan_is_due
from uav_perception.free_space import follow_take_off
from uav_perception.occupancy import forget_beyond
from uav_perception.space import Space
from uav_perception.sweep import CLEAR

NO_PROGRESS = 25.0  # s spent within a few vehicle lengths of one place, after which the flight ends as stuck

_PATIENCE = 5.0  # s without a route before a goal is unreachable; a mover may yet clear the way
_SETTLED_SHARE, _SETTLED_TIME = 0.6, 1.0  # at the goal once within this share of its radius, or inside this long
_USUAL_SQUEEZE, _LAST_SQUEEZE = 5 / 6, 1 / 2  # the share of the margin that a route keeps, and if there is none so wide
_DEFLATION = 2.5  # s between lowerings of the costs in three dimensions, where that is dear
_DOUBT = 30.0  # s for which presumed obstacles are ignored, once they have closed every way
_CLEARINGS = 2  # times for each goal that a map is cleared, in case its noise has closed a door
_NO_GO = 12  # places where creeping failed that are kept away from, until the next goal
_OFF_LEVEL = 0.3  # m from the inflated height at which a level flight inflates its own
_OPEN_SKY = 60.0  # m above and below both ends that a route may go, if the bounds have no heights


class NavState(Struct):
    """In odom: m and s."""

    started: bool  # set it to false when the model of space starts afresh
    active: bool  # whether there is a goal still to be reached
    paused: bool  # something else is stopping the vehicle, so standing still is no sign of being stuck
    goal: Point
    fence: Bounds
    policy: Command  # what the policy last asked for
    hold: bool  # out: stay still; there is no waypoint
    outcome: int  # out
    waypoint: Point  # out
    recovery: Recovery  # out
    level: float  # the height of level flight; NaN while climbing is allowed
    has_climbed: bool
    set_off: bool  # it has had a waypoint since the model of space began
    arrived: float  # how long it has been within the goal's radius
    blocked: float  # how long it has had no route
    t: float
    deflated: float  # when the costs were last lowered
    doubting: float  # until this time, presumed obstacles do not count: with them there was no route
    route: Route
    progress: Progress
    no_go: Annotated[Array, "f8", (_NO_GO, 3)]
    no_go_count: int
    clearings: int


@kernel
def set_goal(nav: NavState, goal: Point) -> None:
    store(nav.goal, goal)
    nav.active, nav.outcome, nav.arrived, nav.blocked, nav.no_go_count = True, FLYING, 0.0, 0.0, 0
    nav.clearings = 0
    drop_route(nav.route)
    reset_recovery(nav.recovery)
    restart_progress(nav.progress)


@inlined
def costmap_of(config: Config, nav: NavState, space: Space, here: Point) -> Costmap:
    squeeze = nav.route.margin_share or _USUAL_SQUEEZE
    return make_costmap(config, space.voxels, nav.level, here, nav.no_go[: min(nav.no_go_count, _NO_GO)], squeeze)


@kernel
def navigate(config: Config, nav: NavState, space: Space, work: Workspace, motion: Motion) -> None:
    """Call it once for each frame, after `space` has taken that in."""
    dt, here = clip(motion.t - nav.t, 0.0, 0.5) * nav.started, point_of(motion)  # an outage is not time spent trying
    nav.t, nav.hold = motion.t, True
    _choose_level(config, nav, space, motion)
    if config.mission.use_map:
        inflate(costmap_of(config, nav, space, here), math.isnan(nav.level) and nav.t > nav.doubting)
    if nav.active:
        _pursue(config, nav, space, work, motion, dt)
    if nav.hold or nav.paused:
        nav.set_off &= nav.recovery.look_left <= 0
        reset_recovery(nav.recovery)
        return
    if not nav.set_off:
        nav.set_off = True
        look_before_moving(config, nav.recovery, math.atan2(nav.waypoint.y - motion.y, nav.waypoint.x - motion.x))
    narrows = narrows_ahead(config, nav.route, costmap_of(config, nav, space, here))
    now = Situation(motion, bounds_from(nav.fence), command_from(nav.policy), point_of(nav.waypoint), narrows, dt)
    recover(config, nav.recovery, space, nav.route, now)
    if nav.recovery.blocked:
        for axis, value in enumerate(point_of(nav.recovery.carrot)):
            nav.no_go[nav.no_go_count % _NO_GO, axis] = value
        nav.no_go_count, nav.route.cost = nav.no_go_count + 1, -math.inf  # which makes a plan due


@kernel
def _choose_level(config: Config, nav: NavState, space: Space, motion: Motion) -> None:
    """A goal or bounds with heights allow climbing. Any other goal is at `vehicle.altitude`, where the flight began."""
    if not nav.started:
        nav.started, nav.has_climbed, nav.level, nav.no_go_count = True, False, motion.z, 0
        nav.recovery.limit, nav.doubting, nav.set_off = CLEAR, -math.inf, False
        nav.deflated = motion.t
        drop_route(nav.route)
    if nav.active and nav.has_climbed and math.isnan(nav.goal.z) and not has_heights(nav.fence):
        store(nav.goal, Point(nav.goal.x, nav.goal.y, config.vehicle.altitude))
    nav.has_climbed |= has_heights(nav.fence) or (nav.active and not math.isnan(nav.goal.z))
    if not nav.has_climbed or nav.paused:
        follow_take_off(config, space.free.history, motion, 0.0)
    if abs(nav.level - motion.z) > _OFF_LEVEL or (nav.has_climbed and not math.isnan(nav.level)):
        nav.level = math.nan if nav.has_climbed else motion.z
        reset_inflation(space.voxels)


@kernel
def _pursue(config: Config, nav: NavState, space: Space, work: Workspace, motion: Motion, dt: float) -> None:
    here, goal, radius = point_of(motion), point_of(nav.goal), config.mission.goal_radius
    left = goal_distance(here, goal)
    there = left < radius
    if there and config.mission.use_map:
        target = Point(goal.x, goal.y, here.z if math.isnan(goal.z) else goal.z)
        there = in_sight(costmap_of(config, nav, space, here), here, target)
    nav.arrived = nav.arrived + dt if there else 0.0
    near = min(8 * config.vehicle.radius, 0.1 * NO_PROGRESS * config.limits.max_speed)
    # In a maze it may be getting on well, and yet stay near one place.
    gaining = nav.route.count > 0 and nav.recovery.gain.idle < 2 * _PATIENCE
    if there and (left < _SETTLED_SHARE * radius or nav.arrived > _SETTLED_TIME):
        nav.active, nav.outcome = False, REACHED
    elif stalled_for(nav.progress, here, near, 0.0 if nav.paused else dt) > NO_PROGRESS * (1 + gaining):
        nav.active, nav.outcome = False, STUCK
    elif config.mission.use_map:
        _follow_route(config, nav, space, work, motion, dt)
    else:
        nav.hold = False
        store(nav.waypoint, goal)


@kernel
def _follow_route(config: Config, nav: NavState, space: Space, work: Workspace, motion: Motion, dt: float) -> None:
    route, here = nav.route, point_of(motion)
    if plan_is_due(config, route, costmap_of(config, nav, space, here), motion.t):
        if route.count == 0 or not math.isnan(nav.level) or abs(motion.t - nav.deflated) > _DEFLATION:
            nav.deflated = motion.t
            deflate(costmap_of(config, nav, space, here))
        request = _request(config, nav, motion)
        for share in (_USUAL_SQUEEZE, _LAST_SQUEEZE):
            route.margin_share = share
            costmap = costmap_of(config, nav, space, here)
            plan(route, work, costmap, request, motion.t, cost_to_beat(config, route, costmap))
            if route.count > 0:
                break
    nav.blocked = 0.0 if route.count > 0 else nav.blocked + dt
    if route.count > 0:
        point = pick_waypoint(config, route, costmap_of(config, nav, space, here))
        nav.hold = False
        store(nav.waypoint, Point(point.x, point.y, point.z if math.isnan(nav.level) else math.nan))
    elif math.isnan(nav.level) and motion.t > nav.doubting:
        nav.doubting = motion.t + _DOUBT
        reset_inflation(space.voxels)
    elif space.summary.noisy and nav.clearings < _CLEARINGS and nav.blocked > _PATIENCE / 3:
        nav.clearings, nav.blocked = nav.clearings + 1, 0.0
        forget_beyond(space.voxels, here, 2 * config.clear_radius)
    elif nav.blocked > _PATIENCE:
        nav.active, nav.outcome = False, UNREACHABLE


@kernel
def _request(config: Config, nav: NavState, motion: Motion) -> Request:
    """Routes keep a little further inside the bounds than the brake does, unless the vehicle is nearer already."""
    fence, inset, goal = nav.fence, 2 * config.safety.margin, point_of(nav.goal)
    height = motion.z if math.isnan(goal.z) else goal.z
    box = Bounds(
        min(fence.x_min + inset, motion.x),
        min(fence.y_min + inset, motion.y),
        max(fence.x_max - inset, motion.x),
        max(fence.y_max - inset, motion.y),
        min(fence.z_min + inset if has_heights(fence) else min(height, motion.z) - _OPEN_SKY, motion.z),
        max(fence.z_max - inset if has_heights(fence) else max(height, motion.z) + _OPEN_SKY, motion.z),
    )
    reach = max(config.mission.goal_radius - 0.4, 0.7 * config.mission.goal_radius)
    gradient = config.limits.gradient if math.isnan(nav.level) else 0.0
    pace = min(length(motion.vx, motion.vy) / config.limits.max_speed, 1.0)
    reluctance = config.vehicle.radius * (1 + 3 * pace) * (2 if gradient > 0 else 1)
    return Request(point_of(motion), goal, reach, box, gradient, motion.yaw, reluctance)
