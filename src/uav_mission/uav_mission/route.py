"""Keeping a route to the goal, and picking the waypoint along it. Positions are in cells."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.geometry import clip, length
from uav_core.kernel import Array, Bounds, Motion, Record, kernel
from uav_mission.grid import LETHAL, Grid, press
from uav_mission.planner import BLOCKED, TRAPPED, Point, Workspace, explore, line_cost, taut_route

_SOONEST, _LATEST, _RETRY = 0.25, 3.0, 0.95  # s between plans: at least, at most, and while there is no route
_DEARER = 1.5  # m of added cost at which the route is planned again
_ASTRAY = 2.0  # m off the route at which it is
_SHORTEST_LOOKAHEAD = 2.5  # m
_TRAIL = 1024  # cells
_STUCK_TIME, _STUCK_RADIUS = 6.0, 1.0  # s spent within this many metres

ROUTE = np.dtype(
    [
        ("corners", "f8", (192, 2)),
        ("count", "i8"),  # 0 when there is no route
        ("leg", "i8"),  # the one being flown
        ("cost", "f8"),  # when it was planned
        ("next_plan", "f8"),  # s: no sooner than this
        ("trail", "i4", (_TRAIL, 2)),  # the last cells flown through, as a ring of rows and columns
        ("trail_count", "i8"),
        ("rest", "f8", 3),  # where the vehicle has been since when: x, y, t
    ]
)


@kernel
def spared_cells(config: Config) -> float:
    """A vehicle that is inside a lethal zone may cross this many lethal cells to leave it."""
    return max(config.clear_radius / config.mission.map_resolution, 1.5)


@kernel
def follow(
    config: Config, route: Record, grid: Grid, work: Workspace, fence: Bounds, motion: Motion, here: Point, goal: Point
) -> Point:
    """Plan again if need be, and return the waypoint; `here` if there is no route."""
    resolution, spared = config.mission.map_resolution, spared_cells(config)
    _note_trail(route, here)
    stale = route["count"] == 0 or motion.t > route["next_plan"] + _LATEST
    if not stale:
        nearest = _advance(route, here)
        stale = length(nearest[0] - here[0], nearest[1] - here[1]) * resolution > _ASTRAY
        stale |= (_cost(route, grid.penalty, spared) - route["cost"]) * resolution > _DEARER
        if _stuck(route, here, motion.t, resolution):
            # The map shows a way that the brake does not. Make it dear, so that another is tried.
            ahead = _along(route, nearest, 1.5 / resolution)
            press(grid, int(ahead[1]), int(ahead[0]), LETHAL - 1)
    if stale and motion.t >= route["next_plan"]:
        eagerness = 0.4 + 0.6 * min(length(motion.vx, motion.vy) / config.limits.max_speed, 1.0)
        heading = (eagerness * math.cos(motion.yaw), eagerness * math.sin(motion.yaw))
        reach = max(config.mission.goal_radius - 0.4, 0.71 * resolution) / resolution
        _open_trail(route, grid)
        _plan(route, grid.penalty, work, fence, here, heading, spared, goal, reach)
        route["next_plan"] = motion.t + (_SOONEST if route["count"] else _RETRY)
    return _waypoint(config, route, grid.penalty, here, spared) if route["count"] else here


@kernel
def _plan(
    route: Record,
    penalty: Array,
    work: Workspace,
    fence: Bounds,
    here: Point,
    heading: Point,
    spared: float,
    goal: Point,
    reach: float,
) -> None:
    corners = route["corners"]
    corners[0, 0], corners[0, 1] = here
    count = 1
    if line_cost(penalty, here, goal, spared) > length(goal[0] - here[0], goal[1] - here[1]) + 0.5:
        last = explore(work, penalty, fence, here, heading, spared, goal, reach)
        if last == TRAPPED:  # in a corner, the cells' coarseness can put the vehicle deep in the lethal zone
            spared *= 2
            last = explore(work, penalty, fence, here, heading, spared, goal, reach)
        count = taut_route(work, penalty, last, here, spared, corners) if last >= 0 else 0
    if count > 0 and (count == 1 or line_cost(penalty, _corner(route, count - 1), goal, 0.0) < BLOCKED):
        corners[count, 0], corners[count, 1] = goal
        count += 1
    route["count"], route["leg"] = count, 0
    route["cost"] = _cost(route, penalty, spared)


@kernel
def _note_trail(route: Record, here: Point) -> None:
    trail, count, row, column = route["trail"], route["trail_count"], int(here[1]), int(here[0])
    if count == 0 or trail[(count - 1) % _TRAIL, 0] != row or trail[(count - 1) % _TRAIL, 1] != column:
        trail[count % _TRAIL, 0], trail[count % _TRAIL, 1], route["trail_count"] = row, column, count + 1


@kernel
def _open_trail(route: Record, grid: Grid) -> None:
    """The way in is a way out, even through a gap that the cells are too coarse to show."""
    side = len(grid.penalty)
    for index in range(min(route["trail_count"], _TRAIL)):
        row, column = route["trail"][index, 0], route["trail"][index, 1]
        if 0 <= row < side and 0 <= column < side and grid.evidence[row, column] == 0:
            grid.penalty[row, column] = min(grid.penalty[row, column], LETHAL - 1)


@kernel
def _corner(route: Record, index: int) -> Point:
    return route["corners"][index, 0], route["corners"][index, 1]


@kernel
def _cost(route: Record, penalty: Array, spared: float) -> float:
    total = 0.0
    for leg in range(route["count"] - 1):
        total += line_cost(penalty, _corner(route, leg), _corner(route, leg + 1), spared if leg == 0 else 0.0)
    return total


@kernel
def _project(route: Record, leg: int, here: Point) -> tuple[Point, float]:
    """The point of a leg nearest to `here`, and how far off it is."""
    (x, y), end = _corner(route, leg), _corner(route, leg + 1)
    dx, dy = end[0] - x, end[1] - y
    share = clip(((here[0] - x) * dx + (here[1] - y) * dy) / max(dx * dx + dy * dy, 1e-9), 0.0, 1.0)
    return (x + share * dx, y + share * dy), length(x + share * dx - here[0], y + share * dy - here[1])


@kernel
def _advance(route: Record, here: Point) -> Point:
    """Move on to the leg that the vehicle has reached, and return its place on it."""
    nearest, distance = _project(route, route["leg"], here)
    while route["leg"] < route["count"] - 2:
        point, next_distance = _project(route, route["leg"] + 1, here)
        if next_distance > distance + 1e-6:
            break
        nearest, distance = point, next_distance
        route["leg"] += 1
    return nearest


@kernel
def _along(route: Record, point: Point, distance: float) -> Point:
    """The place `distance` further along the route than `point`, which is on the present leg."""
    for index in range(route["leg"] + 1, route["count"]):
        corner = _corner(route, index)
        leg = length(corner[0] - point[0], corner[1] - point[1])
        if leg > distance:
            return point[0] + (corner[0] - point[0]) * distance / leg, point[1] + (
                corner[1] - point[1]
            ) * distance / leg
        point, distance = corner, distance - leg
    return point


@kernel
def _waypoint(config: Config, route: Record, penalty: Array, here: Point, spared: float) -> Point:
    """The furthest point of the route, up to the lookahead, that can be flown to in a straight line."""
    nearest, ahead = _advance(route, here), config.mission.lookahead
    while True:
        point = _along(route, nearest, ahead / config.mission.map_resolution)
        if ahead <= _SHORTEST_LOOKAHEAD or line_cost(penalty, here, point, spared) < BLOCKED:
            return point
        ahead = max(ahead - 1.1, _SHORTEST_LOOKAHEAD)


@kernel
def _stuck(route: Record, here: Point, t: float, resolution: float) -> bool:
    rest = route["rest"]
    moved = length(here[0] - rest[0], here[1] - rest[1]) * resolution > _STUCK_RADIUS
    stuck = not moved and t - rest[2] > _STUCK_TIME
    if moved or stuck:
        rest[0], rest[1], rest[2] = here[0], here[1], t
    return stuck
