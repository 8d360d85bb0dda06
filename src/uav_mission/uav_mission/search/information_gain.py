"""Which unseen ground can be reached, and how much it is worth to look at each part of it."""

from __future__ import annotations

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from uav_core.geometry import length
from uav_core.kernel import Array, kernel
from uav_core.motion import Point, inside
from uav_mission.search.coverage import SEEN, cell_at, centre_of
from uav_mission.search.flood import Flood, flood, make_flood, reached
from uav_mission.search.state import SearchContext, map_cost

Box: TypeAlias = tuple[int, int, int, int]  # the first row and column, and those past the last

_DOUBT = 10.0  # frames of being hidden that halve a cell's worth: it is probably inside a building
_FOCUS = 0.4  # share of the grid's side from the focus at which the target is half as likely
_EN_ROUTE = 0.02  # the worth of other ground, while the last known position's is not all seen


class InformationGain(NamedTuple):
    """Scratch arrays of the coverage grid's size, that vehicles can share."""

    work: Flood  # the cheapest routes from the vehicle
    rates: Array  # the cost of crossing each cell
    wanted: Array  # whether a cell may be flown for
    sums: Array  # of the worth of the cells below and left of each
    gains: Array  # flat: what the route to each cell uncovers, or 0 until that is worked out
    early: Array  # flat: the cell on that route which says how far the vehicle must turn


def make_information_gain(side: int) -> InformationGain:
    return InformationGain(
        make_flood(side),
        np.zeros((side, side), np.float32),
        np.zeros((side, side), np.bool_),
        np.zeros((side + 1, side + 1), np.float32),
        np.zeros(side * side, np.float32),
        np.zeros(side * side, np.int32),
    )


@kernel
def update_information_gain(context: SearchContext, information: InformationGain, horizon: float) -> Box:
    """Fill in `information` for routes of up to `horizon` cells, and return the part of the grid that they span."""
    side = len(context.coverage.cells)
    (row, column), span = cell_at(context.coverage, context.motion.x, context.motion.y), int(min(horizon, side))
    box = (max(row - span, 0), max(column - span, 0), min(row + span + 1, side), min(column + span + 1, side))
    _flood(context, information, box, horizon)
    _sum_worth(context, information, box)
    return box


@kernel
def _flood(context: SearchContext, information: InformationGain, box: Box, horizon: float) -> None:
    for row in range(box[0], box[2]):
        for column in range(box[1], box[3]):
            x, y = centre_of(context.coverage, row, column)
            rate = map_cost(context, x, y) if inside(context.nav.fence, Point(x, y, math.nan)) else math.inf
            information.rates[row, column] = 1 + (rate - 1) / 4  # a search cares less than a route for room
    flood(information.work, information.rates, cell_at(context.coverage, context.motion.x, context.motion.y), horizon)


@kernel
def _sum_worth(context: SearchContext, information: InformationGain, box: Box) -> None:
    coverage, hint, sums, side = context.coverage, context.state.hint, information.sums, len(information.wanted)
    sums[box[0], box[1] : box[3] + 1] = 0.0
    for row in range(box[0], box[2]):
        along = sums[row + 1, box[1]] = 0.0
        for column in range(box[1], box[3]):
            wanted = coverage.cells[row, column] < SEEN and reached(information.work, row * side + column)
            if wanted:
                x, y = centre_of(coverage, row, column)
                wanted = not 0 < hint[2] < length(x - hint[0], y - hint[1]) - coverage.size
                along += likelihood(context, x, y) * plausibility(context, row, column) * (1.0 if wanted else _EN_ROUTE)
            information.wanted[row, column], information.gains[row * side + column] = wanted, 0.0
            sums[row + 1, column + 1] = sums[row, column + 1] + along


@kernel
def likelihood(context: SearchContext, x: float, y: float) -> float:
    """Of the target being here, from 1 at the focus: searches set out from near what they seek."""
    focus, scale = context.state.focus, _FOCUS * len(context.coverage.cells) * context.coverage.size
    return 1 / (1 + ((x - focus[0]) ** 2 + (y - focus[1]) ** 2) / scale**2)


@kernel
def plausibility(context: SearchContext, row: int, column: int) -> float:
    """Of a cell being open ground."""
    return max(1 / (1 + (context.coverage.hidden[row, column] / _DOUBT) ** 2), 0.02)


@kernel
def worth_round(information: InformationGain, box: Box, row: int, column: int, half: int) -> float:
    """The worth in the square round a cell."""
    low, high = max(row - half, box[0]), min(row + half + 1, box[2])
    left, right = max(column - half, box[1]), min(column + half + 1, box[3])
    return (
        information.sums[high, right]
        - information.sums[low, right]
        - information.sums[high, left]
        + information.sums[low, left]
    )
