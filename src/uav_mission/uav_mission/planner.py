"""Hybrid A* over the costmap: straight steps that turn a little and climb no steeper than the cameras can see.

Steps are long in the open and short near obstacles, so one search serves a mountainside and a gap between branches.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.geometry import wrap
from uav_core.kernel import Array, direction, kernel, store
from uav_core.motion import Bounds, Point, distance, goal_distance, inside, level_distance, moved, point_of
from uav_core.struct import Struct
from uav_mission.costmap import Costmap, clearance_at, cost_rate, in_sight, is_lethal, line_cost, stride
from uav_mission.heap import pop, push

NO_ROUTE, TOO_LONG = -1, -2  # every way has been tried; the search ran out of nodes first

NODES = 1 << 17
_HEADINGS = 16
# Turns cost more in a climbing route, which could otherwise win its height in tight and slow zigzags.
_LEVEL_TURN, _CLIMBING_TURN = 0.12, 0.5  # of a step's length, for each sixteenth of a circle that it turns by, squared
_CLIMB_COST = 0.04  # of a step's length, so that a route does not rise and fall for nothing
_LEVEL_GREED, _CLIMBING_GREED = 1.2, 1.4  # weights on the heuristic: a route may cost that much more, and comes sooner
_FAR_STEPS = 12.0  # long steps from both ends of the route, beyond which they double


class Node(Struct):
    place: Point
    cost: float
    parent: np.int32  # -1 for the start
    slot: np.int32  # in the hash table
    key: int  # of its cell
    heading: np.int8
    scale: np.int8  # its steps are 2 ** (this + 1) map cells long
    closed: bool


class Workspace(NamedTuple):
    """Scratch arrays, which vehicles that are planned for in turn can share."""

    nodes: Array
    table: Array  # a slot holds a node's index only if that node names the slot, so it never needs clearing
    heap: Array


class Request(NamedTuple):
    start: Point
    goal: Point
    reach: float  # m from the goal at which a route may end
    fence: Bounds
    gradient: float  # the steepest rise over run; 0 for level flight
    yaw: float
    reluctance: float  # m of cost for each radian between `yaw` and the first step, against dithering


class Effort(NamedTuple):
    finest: int  # the least scale, but near the ends. A coarse search is quick, and finds only the roomy ways
    nodes: int  # at most
    dearest: float  # the cost beyond which a route is of no interest


def make_workspace() -> Workspace:
    return Workspace(Node.zeros(NODES), np.zeros(2 * NODES, np.int32), np.zeros(2 * NODES, np.int64))


@kernel
def flyable(request: Request, start: Point, end: Point) -> bool:
    """Whether a line is no steeper than a route may be."""
    return abs(end.z - start.z) <= 1.02 * request.gradient * level_distance(start, end) + 1e-6


@kernel
def goal_from(request: Request, place: Point) -> Point:
    """The goal, at the height of `place` if it has none of its own."""
    return Point(request.goal.x, request.goal.y, place.z if math.isnan(request.goal.z) else request.goal.z)


@kernel
def _estimate(request: Request, place: Point) -> float:
    """Of the cost to the goal. Height is won or lost only by flying on, if need be in circles."""
    goal = goal_from(request, place)
    across, winding = level_distance(place, goal), abs(goal.z - place.z) / max(request.gradient, 1e-6)
    greed = _CLIMBING_GREED if request.gradient > 0 else _LEVEL_GREED
    return greed * (max(across, winding) + 0.1 * min(across, winding))


@kernel
def _scale_at(costmap: Costmap, request: Request, place: Point, clearance: float, finest: int) -> int:
    room, cell = clearance - costmap.lethal, costmap.voxels.pool.cell
    to_goal = goal_distance(place, request.goal)
    to_end = min(to_goal, distance(place, request.start))
    finest = min(finest, int(to_end / (8 * cell)))
    if room < 1.4 * cell or to_goal < 4 * cell:
        return finest
    if clearance < 0.95 * costmap.reach or to_goal < 8 * cell:
        return max(finest, 1)
    return 2 if to_end < _FAR_STEPS * 8 * cell else 3


@kernel
def search(work: Workspace, costmap: Costmap, request: Request, effort: Effort) -> int:
    """The index of a route's last node, or else NO_ROUTE, or TOO_LONG if the nodes run out."""
    nodes, start = work.nodes, request.start
    first = nodes[0]
    store(first.place, start)
    first.cost, first.parent, first.slot, first.heading, first.closed = 0.0, -1, -1, 0, False
    first.scale = min(_scale_at(costmap, request, start, clearance_at(costmap, start), 0), 1)
    work.heap[0], count = 0, 1
    push(work.heap, 0.0, 0)
    ahead = math.atan2(request.goal.y - start.y, request.goal.x - start.x)  # heading 0 points at the goal
    while work.heap[0] > 0:
        index = pop(work.heap)
        node = nodes[index]
        place = point_of(node.place)
        if node.closed or node.cost + goal_distance(place, request.goal) - request.reach > effort.dearest:
            continue
        node.closed = True
        if goal_distance(place, request.goal) <= request.reach and in_sight(costmap, place, goal_from(request, place)):
            return index
        if count + 3 * _HEADINGS > min(effort.nodes, len(nodes)):
            return TOO_LONG
        widest = _HEADINGS // 2 if index == 0 else 4
        for turn in range(-widest + (index == 0), widest + 1):
            if index > 0 and abs(turn) == 3:
                continue
            angle = ahead + (node.heading + turn) * (2 * math.pi / _HEADINGS)
            cos, sin = direction(angle)
            turning = request.reluctance * abs(wrap(angle - request.yaw))
            if index > 0:
                turning = (
                    (_CLIMBING_TURN if request.gradient > 0 else _LEVEL_TURN)
                    * turn
                    * turn
                    * costmap.voxels.pool.cell
                    * (2 << min(node.scale, 1))
                )
            slopes = 1 if request.gradient > 0 and (index == 0 or abs(turn) <= 1) else 0  # a sharp turn is level
            for slope in range(-slopes, slopes + 1):
                way = Point(cos, sin, slope * request.gradient)
                count = _try_step(work, costmap, request, effort.finest, count, index, way, turn, turning)
    return NO_ROUTE


@kernel
def _try_step(
    work: Workspace,
    costmap: Costmap,
    request: Request,
    finest: int,
    count: int,
    parent: int,
    way: Point,
    turn: int,
    cost: float,
) -> int:
    """Open or improve the node that a step leads to, and return the new number of nodes."""
    source, cell = work.nodes[parent], costmap.voxels.pool.cell
    start, whole = point_of(source.place), cell * (2 << source.scale)
    place, done, scale, clearance = start, 0.0, int(source.scale), clearance_at(costmap, start)
    cost += source.cost
    while done < whole - 1e-9 and scale >= source.scale:  # it ends early where finer steps begin
        step = min(stride(costmap, clearance), whole - done)
        done += step
        place = moved(start, way, done)
        before, clearance = clearance, clearance_at(costmap, place)
        if is_lethal(costmap, place, clearance) or not inside(request.fence, place):
            return count
        cost += step * (cost_rate(costmap, place, (before + clearance) / 2) + _CLIMB_COST * (way.z != 0))
        scale = _scale_at(costmap, request, place, clearance, finest)
    # One node is kept in each cell of a grid that is just fine enough for every step to leave its cell.
    across, upright = 0.7 * cell * (2 << scale), 0.95 * max(request.gradient, 0.1) * cell * (2 << scale)
    x, y = math.floor((place.x - request.start.x) / across), math.floor((place.y - request.start.y) / across)
    z = math.floor((place.z - request.start.z) / upright + 0.5)
    key = ((x & 0xFFFFF) << 40 | (y & 0xFFFFF) << 20 | (z & 0x3FFFF) << 2) | scale
    slot = (x * 73_856_093 + y * 19_349_663 + z * 83_492_791 + scale * 7919) & (len(work.table) - 1)
    index = work.table[slot]
    while index < count and work.nodes[index].slot == slot and work.nodes[index].key != key:
        slot = (slot + 1) & (len(work.table) - 1)
        index = work.table[slot]
    if not (index < count and work.nodes[index].slot == slot):
        index, work.table[slot], count = count, count, count + 1
    else:
        known = work.nodes[index]
        # Two nodes of one cell are not in one place, so they are compared by the whole route's estimate.
        if known.closed or known.cost + _estimate(request, point_of(known.place)) <= cost + _estimate(request, place):
            return count
    node = work.nodes[index]
    store(node.place, place)
    node.cost, node.parent, node.slot, node.key, node.closed = cost, parent, slot, key, False
    node.heading, node.scale = (source.heading + turn) % _HEADINGS, scale
    push(work.heap, cost + _estimate(request, place), index)
    return count


@kernel
def pull_taut(work: Workspace, costmap: Costmap, request: Request, last: int, corners: Array) -> int:
    """Write the path that ends at node `last` as a few corners, leaving a row spare; return how many."""
    path, count = work.heap, 0  # the heap is free again, and long enough for any path
    while last >= 0:
        path[count], count, last = last, count + 1, work.nodes[last].parent
    at, written = count - 1, 0
    while True:
        corner = work.nodes[path[at]]
        store(corners[written], point_of(corner.place))
        written += 1
        if at == 0 or written == len(corners) - 1:
            return written
        best, ahead, misses = at - 1, at - 1, 0
        second = work.nodes[path[best]]  # the cost of turning towards it is paid by any line, so it is left out
        first_step = line_cost(costmap, point_of(corner.place), point_of(second.place))
        while ahead > 0 and misses < 6:
            ahead = max(ahead - 1 - (at - ahead) // 6, 0)
            node = work.nodes[path[ahead]]
            start, end = point_of(corner.place), point_of(node.place)
            walked = first_step + node.cost - second.cost
            if flyable(request, start, end) and line_cost(costmap, start, end) < walked + 1e-3:
                best, misses = ahead, 0
            else:
                misses += 1
        at = best
