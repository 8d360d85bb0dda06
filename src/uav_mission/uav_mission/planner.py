"""A* over the map, with unknown cells taken as free, pulled taut into a few straight legs.

Positions and costs are in cells; see `uav_mission.grid`.
"""

from __future__ import annotations

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from uav_core.geometry import inside, length
from uav_core.kernel import Array, Bounds, kernel
from uav_mission.grid import LETHAL

Point: TypeAlias = tuple[float, float]

BLOCKED = 1000.0  # the cost of crossing a lethal cell
_GREED = 1.15  # weight on the heuristic: routes cost at most this much more, and come many times sooner
_ROW_STEPS = np.array([0, 1, 1, 1, 0, -1, -1, -1])
_COLUMN_STEPS = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_INDEX_BITS = 22  # enough for the largest map; the rest of a heap entry is its priority
_NO_PARENT = 8
TRAPPED, _POCKET = -2, 40  # the result of a search that could reach no more than this many cells


class Workspace(NamedTuple):
    """Scratch arrays, one element a cell, that vehicles planned for in turn can share."""

    visit: Array  # the search that last reached the cell, doubled, plus 1 once it is closed
    cost: Array
    parent: Array  # the step that led here
    heap: Array  # [0] is its size
    searches: Array


def make_workspace(side: int) -> Workspace:
    cells = side * side
    return Workspace(
        np.zeros(cells, np.int32),
        np.zeros(cells, np.float32),
        np.zeros(cells, np.int8),
        np.zeros(cells, np.int64),
        np.zeros(1, np.int64),
    )


@kernel
def _cell_cost(penalty: int) -> float:
    return 1 + penalty / 32


@kernel
def line_cost(penalty: Array, start: Point, end: Point, spared: float) -> float:
    """The cost of a straight leg. Lethal cells in its first `spared` cells count as merely dear."""
    side, distance = len(penalty), length(end[0] - start[0], end[1] - start[1])
    steps = int(distance * 1.5) + 1
    total = 0.0
    for step in range(steps):
        share = (step + 0.5) / steps
        x, y = start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
        if not (0 <= x < side and 0 <= y < side):
            return total + distance * (steps - step) / steps
        value = penalty[int(y), int(x)]
        total += BLOCKED if value == LETHAL and share * distance > spared else _cell_cost(value) * distance / steps
    return total


@kernel
def _push(heap: Array, priority: float, cell: int) -> None:
    entry = (int(priority * 16) << _INDEX_BITS) | cell
    at = heap[0] + 1
    if at == len(heap):  # the frontier is a thin ring, so only a freak map gets here
        return
    heap[0] = at
    while at > 1 and heap[at >> 1] > entry:
        heap[at] = heap[at >> 1]
        at >>= 1
    heap[at] = entry


@kernel
def _pop(heap: Array) -> int:
    top, entry = heap[1], heap[heap[0]]
    size = heap[0] - 1
    heap[0] = size
    at = 1
    while 2 * at <= size:
        child = 2 * at + (2 * at < size and heap[2 * at + 1] < heap[2 * at])
        if heap[child] >= entry:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = entry
    return top & ((1 << _INDEX_BITS) - 1)


@kernel
def explore(
    work: Workspace,
    penalty: Array,
    fence: Bounds,
    start: Point,
    heading: Point,
    spared: float,
    goal: Point,
    reach: float,
) -> int:
    """Search from `start` to within `reach` of `goal`; return the last cell's flat index, or below 0 if no route.

    A goal beyond the window is reached at the window's edge. A negative `reach` has no goal, and
    finds the cost of every cell up to `-reach`.
    `heading` makes turning back cost a little, which stops the vehicle dithering between equal routes.
    """
    side = len(penalty)
    visit, cost, parent, heap = work.visit, work.cost, work.parent, work.heap
    work.searches[0] += 1
    opened = 2 * work.searches[0]
    beyond = reach >= 0 and not (0 <= goal[0] < side and 0 <= goal[1] < side)
    greed = _GREED if reach >= 0 else 0.0
    first = min(max(int(start[1]), 0), side - 1) * side + min(max(int(start[0]), 0), side - 1)
    visit[first], cost[first], parent[first], heap[0] = opened, 0.0, _NO_PARENT, 0
    _push(heap, 0.0, first)
    closed = 0
    while heap[0] > 0:
        cell = _pop(heap)
        if visit[cell] > opened:
            continue
        if cost[cell] > -reach > 0:
            break
        visit[cell], closed = opened + 1, closed + 1
        row, column = cell // side, cell % side
        at_edge = min(row, column) == 0 or max(row, column) == side - 1
        if (beyond and at_edge) or length(column + 0.5 - goal[0], row + 0.5 - goal[1]) <= reach:
            return cell
        from_start = length(column + 0.5 - start[0], row + 0.5 - start[1])
        for step in range(8):
            r, c = row + _ROW_STEPS[step], column + _COLUMN_STEPS[step]
            if not (0 <= r < side and 0 <= c < side) or visit[r * side + c] > opened:
                continue
            closed_off = penalty[r, c] == LETHAL or not inside(fence, c + 0.5, r + 0.5)
            if closed_off and length(c + 0.5 - start[0], r + 0.5 - start[1]) > spared:
                continue
            stride = math.sqrt(2) if step & 1 else 1.0
            total = cost[cell] + stride * _cell_cost(penalty[r, c])
            if from_start < 6:
                total += 0.6 * (stride - _COLUMN_STEPS[step] * heading[0] - _ROW_STEPS[step] * heading[1])
            if visit[r * side + c] < opened or total < cost[r * side + c]:
                visit[r * side + c], cost[r * side + c], parent[r * side + c] = opened, total, step
                across, along = abs(c + 0.5 - goal[0]), abs(r + 0.5 - goal[1])
                _push(heap, total + greed * (max(across, along) + 0.4142 * min(across, along)), r * side + c)
    return -1 if closed > _POCKET else TRAPPED


@kernel
def reached(work: Workspace, cell: int) -> bool:
    """Whether the last search found the cheapest way to this cell."""
    return work.visit[cell] == 2 * work.searches[0] + 1


@kernel
def step_back(work: Workspace, side: int, cell: int) -> tuple[int, float]:
    """The cell before this one on its path, and the length of that step; -1 from the start."""
    step = work.parent[cell]
    if step == _NO_PARENT:
        return -1, 0.0
    return cell - _ROW_STEPS[step] * side - _COLUMN_STEPS[step], math.sqrt(2) if step & 1 else 1.0


@kernel
def taut_route(work: Workspace, penalty: Array, last: int, start: Point, spared: float, route: Array) -> int:
    """Write the path that ends at cell `last` into `route` as corners, leaving a row spare; return how many."""
    side = len(penalty)
    path = work.heap  # free again now, and long enough for any path
    count, cell = 0, last
    while cell >= 0:
        path[count] = cell
        count, cell = count + 1, step_back(work, side, cell)[0]
    corner, at, corners = start, count - 1, 1
    route[0, 0], route[0, 1] = start
    while at > 0 and corners < len(route) - 1:
        best, ahead, walked, misses = at - 1, at, 0.0, 0
        while ahead > 0 and misses < 6:
            for _ in range(min(1 + (at - ahead) // 8, ahead)):
                ahead -= 1
                walked += step_back(work, side, path[ahead])[1] * _cell_cost(
                    penalty[path[ahead] // side, path[ahead] % side]
                )
            point = (path[ahead] % side + 0.5, path[ahead] // side + 0.5)
            if line_cost(penalty, corner, point, spared if corners == 1 else 0.0) <= walked + 0.5:
                best, misses = ahead, 0
            else:
                misses += 1
        at, corner = best, (path[best] % side + 0.5, path[best] // side + 0.5)
        route[corners, 0], route[corners, 1] = corner
        corners += 1
    return corners
