"""Where to look next: the unseen place whose route uncovers the most ground for the time it takes."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.geometry import length, wrap
from uav_core.kernel import Array, Motion, Record, kernel
from uav_mission.grid import LETHAL
from uav_mission.navigator import to_cells
from uav_mission.planner import Workspace, explore, make_workspace, reached, step_back
from uav_mission.search.coverage import CLOSED, SEEN, Coverage, cell_at, centre_of

_HORIZON = 60.0  # m of route within which places are compared, while any is unseen
_FAR, _RICH = 200.0, 0.1  # m: the horizon when nothing nearer yields this share of what open ground would
_DOUBT = 10.0  # frames of being hidden that halve a cell's worth: it is probably inside a building
_LATTICE = 3  # cells between the places that are compared
_SET_OUT, _TURN = 25.0, 3.0  # m of route that any choice costs, and that a radian of turn does
_RING, _RING_WEIGHT = 3.0, 0.7  # m beyond the swath in which unseen ground counts against a route
_LOYALTY = 1.15  # how much better than the present aim another must be
_EN_ROUTE = 0.02  # the worth of other ground, while the last known position's is not all seen


class Scratch(NamedTuple):
    work: Workspace
    penalty: Array  # the map's, at the coverage grid's cells
    sums: Array  # of the worth of the cells below and left of each


def make_scratch(side: int) -> Scratch:
    return Scratch(make_workspace(side), np.zeros((side, side), np.uint8), np.zeros((side + 1, side + 1), np.float32))


@kernel
def map_penalty(config: Config, guide: Record, penalty: Array, x: float, y: float) -> int:
    column, row = to_cells(config, guide, x, y)
    return penalty[int(row), int(column)] if 0 <= row < len(penalty) and 0 <= column < len(penalty) else 0


@kernel
def choose(
    config: Config,
    coverage: Coverage,
    scratch: Scratch,
    guide: Record,
    penalty: Array,
    motion: Motion,
    reach: float,
    hint: Array,
    aim: int,
) -> int:
    """The flat index of the cell to fly for, or -1 when all that can be reached has been seen.

    `hint` is the last known x, y and radius; the radius is set to 0 once that disc is seen.
    `aim` is the present choice.
    """
    side, horizon = len(coverage.cells), _HORIZON / coverage.size
    here = cell_at(coverage, motion.x, motion.y)
    while True:
        span = int(min(horizon, side))
        box = (
            max(here[0] - span, 0),
            max(here[1] - span, 0),
            min(here[0] + span + 1, side),
            min(here[1] + span + 1, side),
        )
        _flood(config, coverage, scratch, guide, penalty, motion, box, horizon)
        _sum_worth(coverage, scratch, hint, box)
        best, rate = _best(
            coverage,
            scratch,
            motion,
            reach,
            hint,
            box,
            _LATTICE if horizon * coverage.size <= _HORIZON else 2 * _LATTICE - 1,
            aim,
        )
        if best < 0:
            best, rate = _best(coverage, scratch, motion, reach, hint, box, 1, aim)
        # Scraps nearby can wait if there is open ground further off.
        if best >= 0 and (
            rate > _RICH * (2 * reach / coverage.size) ** 2 or horizon >= min(side, _FAR / coverage.size) or hint[2] > 0
        ):
            return best
        if horizon < math.inf:
            horizon = max(3 * horizon, _FAR / coverage.size) if horizon < side else math.inf
        elif hint[2] > 0:
            hint[2], horizon = 0.0, _HORIZON / coverage.size
        else:
            _close_off(coverage, scratch)
            return -1


@kernel
def _flood(
    config: Config,
    coverage: Coverage,
    scratch: Scratch,
    guide: Record,
    penalty: Array,
    motion: Motion,
    box: tuple[int, int, int, int],
    horizon: float,
) -> None:
    for row in range(box[0], box[2]):
        for column in range(box[1], box[3]):
            x, y = centre_of(coverage, row, column)
            value = map_penalty(config, guide, penalty, x, y)
            scratch.penalty[row, column] = value if value == LETHAL else value // 4
    fence, size = guide["fence"], coverage.size
    limits = (
        (fence[0] - coverage.x) / size,
        (fence[1] - coverage.y) / size,
        (fence[2] - coverage.x) / size,
        (fence[3] - coverage.y) / size,
    )
    start = (motion.x - coverage.x) / size, (motion.y - coverage.y) / size
    explore(scratch.work, scratch.penalty, limits, start, (0.0, 0.0), 1.0, start, -horizon)


@kernel
def _close_off(coverage: Coverage, scratch: Scratch) -> None:
    """After a flood with no horizon, mark the unseen cells that it did not reach."""
    side = len(coverage.cells)
    for cell in range(side * side):
        if coverage.cells[cell // side, cell % side] < SEEN and not reached(scratch.work, cell):
            coverage.cells[cell // side, cell % side] = CLOSED


@kernel
def _worth(coverage: Coverage, scratch: Scratch, hint: Array, row: int, column: int) -> float:
    """1 for a cell that may be flown for, less for one that counts only on the way, and 0 for the rest."""
    if coverage.cells[row, column] >= SEEN or not reached(scratch.work, row * len(coverage.cells) + column):
        return 0.0
    x, y = centre_of(coverage, row, column)
    return _EN_ROUTE if 0 < hint[2] < length(x - hint[0], y - hint[1]) - coverage.size else 1.0


@kernel
def _plausible(coverage: Coverage, row: int, column: int) -> float:
    return max(1 / (1 + (coverage.hidden[row, column] / _DOUBT) ** 2), 0.02)


@kernel
def _sum_worth(coverage: Coverage, scratch: Scratch, hint: Array, box: tuple[int, int, int, int]) -> None:
    sums = scratch.sums
    sums[box[0], box[1] : box[3] + 1] = 0.0
    for row in range(box[0], box[2]):
        along = sums[row + 1, box[1]] = 0.0
        for column in range(box[1], box[3]):
            along += _worth(coverage, scratch, hint, row, column) * _plausible(coverage, row, column)
            sums[row + 1, column + 1] = sums[row, column + 1] + along


@kernel
def _round(sums: Array, box: tuple[int, int, int, int], row: int, column: int, half: int) -> float:
    """The worth in the square round a cell."""
    low, high = max(row - half, box[0]), min(row + half + 1, box[2])
    left, right = max(column - half, box[1]), min(column + half + 1, box[3])
    return sums[high, right] - sums[low, right] - sums[high, left] + sums[low, left]


@kernel
def _best(
    coverage: Coverage,
    scratch: Scratch,
    motion: Motion,
    reach: float,
    hint: Array,
    box: tuple[int, int, int, int],
    lattice: int,
    aim: int,
) -> tuple[int, float]:
    side = len(coverage.cells)
    best, best_rate = -1, 0.0
    if aim >= 0 and _worth(coverage, scratch, hint, aim // side, aim % side) == 1:
        best, best_rate = aim, _LOYALTY * _rate(coverage, scratch, motion, reach, box, aim)
    for row in range(box[0], box[2], lattice):
        for column in range(box[1], box[3], lattice):
            if _worth(coverage, scratch, hint, row, column) == 1:
                rate = _rate(coverage, scratch, motion, reach, box, row * side + column)
                if rate > best_rate:
                    best, best_rate = row * side + column, rate
    return best, best_rate


@kernel
def _rate(
    coverage: Coverage, scratch: Scratch, motion: Motion, reach: float, box: tuple[int, int, int, int], end: int
) -> float:
    """The ground that the route to a cell uncovers, over what the route costs."""
    side, size = len(coverage.cells), coverage.size
    half, ring = max(int(reach / size), 1), int(_RING / size) + 1
    gain, cell, early = 1.0, end, end
    while cell >= 0:
        swath = _round(scratch.sums, box, cell // side, cell % side, half)
        # Unseen ground just beyond the swath would be left as a sliver, so routes keep to the edge of what is seen.
        beyond = _round(scratch.sums, box, cell // side, cell % side, half + ring) - swath
        early = cell if scratch.work.cost[cell] * size > 8 else early
        cell, stride = step_back(scratch.work, side, cell)
        gain += stride * max(swath - _RING_WEIGHT * beyond, 0.1 * swath)
    x, y = centre_of(coverage, early // side, early % side)
    turn = abs(wrap(math.atan2(y - motion.y, x - motion.x) - motion.yaw))
    return (
        gain
        * _plausible(coverage, end // side, end % side) ** 0.5
        / (scratch.work.cost[end] * size + _SET_OUT + _TURN * turn)
    )
