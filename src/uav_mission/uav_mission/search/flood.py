"""The cheapest way from the vehicle to every cell of the coverage grid (Dijkstra). Positions and costs are in cells."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.kernel import Array, kernel
from uav_mission.heap import pop, push

_ROW_STEPS = np.array([0, 1, 1, 1, 0, -1, -1, -1])
_COLUMN_STEPS = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_NO_PARENT = 8


class Flood(NamedTuple):
    """Scratch arrays with an element for each cell."""

    visit: Array  # the flood that last reached the cell, doubled, plus 1 once it is closed
    cost: Array
    parent: Array  # the step that led here
    heap: Array
    floods: Array  # how many there have been


def make_flood(side: int) -> Flood:
    arrays = (np.zeros(side * side, kind) for kind in (np.int32, np.float32, np.int8, np.int64))
    return Flood(*arrays, np.zeros(1, np.int64))  # type: ignore[call-arg]


@kernel
def flood(work: Flood, rates: Array, start: tuple[int, int], horizon: float) -> None:
    """`rates` is the cost of crossing each cell. It is infinite where only the first step may go."""
    side, visit, cost, heap = len(rates), work.visit, work.cost, work.heap
    work.floods[0] += 1
    opened, first = 2 * work.floods[0], start[0] * side + start[1]
    visit[first], cost[first], work.parent[first], heap[0] = opened, 0.0, _NO_PARENT, 0
    push(heap, 0.0, first)
    while heap[0] > 0:
        cell = pop(heap)
        if visit[cell] > opened:
            continue
        if cost[cell] > horizon:
            return
        visit[cell] = opened + 1
        for step in range(8):
            row, column = cell // side + _ROW_STEPS[step], cell % side + _COLUMN_STEPS[step]
            if not (0 <= row < side and 0 <= column < side) or visit[row * side + column] > opened:
                continue
            rate = min(rates[row, column], 4.0) if cell == first else rates[row, column]
            total, other = cost[cell] + rate * (math.sqrt(2) if step & 1 else 1.0), row * side + column
            if total < (math.inf if visit[other] < opened else cost[other]):
                visit[other], cost[other], work.parent[other] = opened, total, step
                push(heap, total, other)


@kernel
def reached(work: Flood, cell: int) -> bool:
    """Whether the last flood found the cheapest way to this cell."""
    return work.visit[cell] == 2 * work.floods[0] + 1


@kernel
def step_back(work: Flood, side: int, cell: int) -> tuple[int, float]:
    """The cell before this one on its path, and the length of that step; -1 from the start."""
    step = work.parent[cell]
    if step == _NO_PARENT:
        return -1, 0.0
    return cell - _ROW_STEPS[step] * side - _COLUMN_STEPS[step], math.sqrt(2) if step & 1 else 1.0
