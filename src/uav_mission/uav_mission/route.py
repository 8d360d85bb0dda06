"""Keeping a route to the goal, and picking the waypoint along it."""

from __future__ import annotations

import math
from typing import Annotated

from uav_core.config import Config
from uav_core.kernel import Array, kernel, store
from uav_core.motion import Point, between, distance, dot, level_distance, minus, nearest_on_segment, point_of
from uav_core.struct import Struct, tuple_dtype
from uav_mission.costmap import Costmap, clearance_at, line_cost
from uav_mission.planner import (
    NO_ROUTE,
    NODES,
    TOO_LONG,
    Effort,
    Request,
    Workspace,
    flyable,
    goal_from,
    pull_taut,
    search,
)

_SOONEST, _LATEST, _RETRY = 0.25, 3.0, 0.95  # s between plans: at least, at most, and while there is no route
_DEARER = 1.5  # m of added cost at which the route is planned again
_ASTRAY = 4.0  # vehicle radii off the route at which it is, or one above or below it
_CORNERS = 256
_EFFORTS = ((2, 30_000), (1, 8_000), (0, 4_000))  # the searches that are compared: the finest scale, and the nodes


class Route(Struct):
    corners: Annotated[Array, tuple_dtype(Point), _CORNERS]
    count: int  # 0 when there is no route
    leg: int  # the one being flown
    cost: float  # when it was planned
    next_plan: float  # s: no sooner than this
    margin_share: float  # how much of safety.margin it keeps; 0 before the first plan


@kernel
def drop_route(route: Route) -> None:
    route.count, route.leg, route.next_plan, route.margin_share = 0, 0, -math.inf, 0.0


@kernel
def plan_is_due(config: Config, route: Route, costmap: Costmap, t: float) -> bool:
    if t < route.next_plan:
        return False
    if route.count == 0 or t > route.next_plan + _LATEST:
        return True
    return _astray(config, route, costmap) or _cost(route, costmap) > route.cost + _DEARER


@kernel
def _astray(config: Config, route: Route, costmap: Costmap) -> bool:
    here, radius = costmap.here, config.vehicle.radius
    nearest = advance(route, here)
    return distance(nearest, here) > _ASTRAY * radius or (
        math.isnan(costmap.level) and abs(nearest.z - here.z) > radius
    )


@kernel
def cost_to_beat(config: Config, route: Route, costmap: Costmap) -> float:
    """What is left of a climbing route that can still be flown. Its rivals are rough, and would take turns to win."""
    if route.count == 0 or not math.isnan(costmap.level) or _astray(config, route, costmap):
        return math.inf
    total, point = 0.0, advance(route, costmap.here)
    for index in range(route.leg + 1, route.count):
        total, point = total + line_cost(costmap, point, point_of(route.corners[index])), point_of(route.corners[index])
    return total - 2 * config.mission.goal_radius


@kernel
def plan(route: Route, work: Workspace, costmap: Costmap, request: Request, t: float, best: float) -> None:
    """Replace the route, if one is found that costs less than `best`."""
    start, goal, pause = request.start, goal_from(request, request.start), _SOONEST
    route.count *= best < math.inf
    if flyable(request, start, goal) and line_cost(costmap, start, goal) < distance(start, goal) + 0.5:
        store(route.corners[0], start)
        _finish(route, costmap, request, 1)
    else:
        for finest, nodes in _EFFORTS:
            if finest == 0 or request.gradient > 0:
                last = search(work, costmap, request, Effort(finest, nodes, best))
                pause += _SOONEST * (last == TOO_LONG)
                if last >= 0 and work.nodes[last].cost < best:
                    best = work.nodes[last].cost
                    _finish(route, costmap, request, pull_taut(work, costmap, request, last, route.corners))
        last = _search_hard(work, costmap, request) if route.count == 0 else NO_ROUTE
        if last >= 0:
            _finish(route, costmap, request, pull_taut(work, costmap, request, last, route.corners))
    route.cost, route.next_plan = _cost(route, costmap), t + (pause if route.count else _RETRY)


@kernel
def _finish(route: Route, costmap: Costmap, request: Request, count: int) -> None:
    """Take the first `count` corners as the route, and go on to the goal itself if the way is open."""
    end = point_of(route.corners[count - 1])
    goal = goal_from(request, end)
    onward = flyable(request, end, goal) and line_cost(costmap, end, goal) < math.inf and distance(end, goal) > 0
    store(route.corners[count], goal if onward else end)
    route.count, route.leg = count + (onward or count == 1), 0


@kernel
def _search_hard(work: Workspace, costmap: Costmap, request: Request) -> int:
    """A search from outside floods the whole world to learn that the goal is closed in; one from inside is quick."""
    inner = goal_from(request, request.start)
    back = Request(inner, request.start, request.reach, request.fence, request.gradient, 0.0, 0.0)
    room = clearance_at(costmap, inner)
    beside = Costmap(
        costmap.voxels, costmap.level, costmap.band, costmap.reach, costmap.lethal, inner, room, costmap.no_go
    )
    if room > costmap.lethal / 2 and search(work, beside, back, Effort(0, 20_000, math.inf)) == NO_ROUTE:
        return NO_ROUTE
    return search(work, costmap, request, Effort(0, NODES, math.inf))


@kernel
def _cost(route: Route, costmap: Costmap) -> float:
    total = 0.0
    for leg in range(route.count - 1):
        total += line_cost(costmap, point_of(route.corners[leg]), point_of(route.corners[leg + 1]))
    return total


@kernel
def advance(route: Route, here: Point) -> Point:
    """Move on to the leg that the vehicle has reached, and return its place on it."""
    corners = route.corners
    nearest = nearest_on_segment(point_of(corners[route.leg]), point_of(corners[route.leg + 1]), here)
    while route.leg < route.count - 2:
        point = nearest_on_segment(point_of(corners[route.leg + 1]), point_of(corners[route.leg + 2]), here)
        if distance(point, here) > distance(nearest, here) + 1e-6:
            break
        nearest, route.leg = point, route.leg + 1
    return nearest


@kernel
def length_left(route: Route, here: Point) -> float:
    point = advance(route, here)
    total = distance(point, here)
    for index in range(route.leg + 1, route.count):
        total, point = total + distance(point, point_of(route.corners[index])), point_of(route.corners[index])
    return total


@kernel
def along(route: Route, point: Point, further: float) -> Point:
    """The place `further` along the route than `point`, which is on the present leg."""
    for index in range(route.leg + 1, route.count):
        corner = point_of(route.corners[index])
        leg = distance(corner, point)
        if leg > further:
            return between(point, corner, further / leg)
        point, further = corner, further - leg
    return point


@kernel
def pick_waypoint(config: Config, route: Route, costmap: Costmap) -> Point:
    """The furthest point of the route, up to the lookahead, that can be flown to in a straight line."""
    here, ahead, shortest = costmap.here, config.mission.lookahead, 3 * config.vehicle.radius
    nearest = advance(route, here)
    while True:
        point = along(route, nearest, ahead)
        # Across the bend of a climbing turn, a line is steeper than the route.
        gentle = abs(point.z - nearest.z) <= 1.15 * config.limits.gradient * level_distance(point, nearest) + 0.05
        if ahead <= shortest or (gentle and line_cost(costmap, here, point) < math.inf):
            return _pushed_out(config, here, point, along(route, nearest, config.mission.lookahead))
        ahead = max(0.8 * ahead, shortest)


@kernel
def _pushed_out(config: Config, here: Point, point: Point, further: Point) -> Point:
    """The vehicle slows for a near waypoint, so at speed one before a slight bend is moved out along its bearing."""
    near, onward = distance(here, point), distance(point, further)
    if config.limits.haste == 0 or near * onward < 1e-6:
        return point
    straightness = max(dot(minus(point, here), minus(further, point)) / (near * onward), 0.0) ** 4
    return between(here, point, 1 + config.limits.haste * straightness * onward / near)


@kernel
def narrows_ahead(config: Config, route: Route, costmap: Costmap) -> bool:
    """Whether the next few vehicle lengths of the route pass close to something, as they do only where they must."""
    if route.count == 0:
        return False
    radius, point, least = config.vehicle.radius, advance(route, costmap.here), math.inf
    for step in range(2, 10):
        least = min(least, clearance_at(costmap, along(route, point, step * radius)))
    return least < config.clear_radius + 0.7 * radius
