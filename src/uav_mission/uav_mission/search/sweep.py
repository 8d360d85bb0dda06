"""The adaptive sweep: fly for the unseen place whose route uncovers the most for the time that it takes."""

from __future__ import annotations

import math

from uav_core.geometry import wrap
from uav_core.kernel import kernel
from uav_mission.search.coverage import CLOSED, SEEN, centre_of
from uav_mission.search.flood import reached, step_back
from uav_mission.search.information_gain import (
    Box,
    InformationGain,
    likelihood,
    plausibility,
    update_information_gain,
    worth_round,
)
from uav_mission.search.state import SearchContext, futile, set_viewpoint

_RETHINK = 3.0  # s between choices, at most
_SOONEST = 1.2  # s between them, at least
_HORIZON = 60.0  # m of route within which places are compared, while any is unseen
_FAR = 200.0  # m: the horizon when nothing nearer is rich
_RICH = 0.1  # share of what open ground would yield
_LATTICE = 3  # cells between the places that are compared
_SET_OUT = 15.0  # m of route that any choice costs
_TURN = 3.0  # m of route that a radian of turn costs
_EARLY = 8.0  # m along a route at which its direction is taken
_RING = 3.0  # m beyond the swath in which unseen ground counts against a route
_RING_WEIGHT = 0.6  # how much it does
_LOYALTY = 1.15  # how much better than the present viewpoint another must be


@kernel
def sweep(context: SearchContext, information: InformationGain) -> bool:
    """Keep the navigator flying for unseen ground; false when there is none left."""
    state, cells, side = context.state, context.coverage.cells, len(context.coverage.cells)
    viewpoint = state.viewpoint
    state.since_choice += context.dt
    if viewpoint >= 0 and futile(context):
        for row in range(max(viewpoint // side - 1, 0), min(viewpoint // side + 2, side)):
            for column in range(max(viewpoint % side - 1, 0), min(viewpoint % side + 2, side)):
                if cells[row, column] < SEEN:
                    cells[row, column] = CLOSED
        viewpoint = -1
    done = viewpoint >= 0 and cells[viewpoint // side, viewpoint % side] >= SEEN
    if viewpoint < 0 or state.since_choice > (_SOONEST if done else max(_RETHINK, state.closest / 12)):
        state.since_choice = 0.0
        chosen = _choose(context, information, viewpoint)
        if chosen < 0:
            return False
        if chosen != viewpoint:
            set_viewpoint(context, chosen, centre_of(context.coverage, chosen // side, chosen % side))
    return True


@kernel
def _choose(context: SearchContext, information: InformationGain, viewpoint: int) -> int:
    """The flat index of the cell to fly for, or -1 when all that can be reached has been seen."""
    side, size, hint = len(context.coverage.cells), context.coverage.size, context.state.hint
    rich = _RICH * (2 * context.reach / size) ** 2 * likelihood(context, context.motion.x, context.motion.y)
    horizon = _HORIZON / size
    while True:
        box = update_information_gain(context, information, horizon)
        best, rate = _best(context, information, box, _LATTICE, viewpoint)
        if best < 0:
            best, rate = _best(context, information, box, 1, viewpoint)
        # Scraps nearby can wait if there is open ground further off.
        if best >= 0 and (rate > rich or horizon >= min(side, _FAR / size) or hint[2] > 0):
            return best
        if horizon < math.inf:
            horizon = max(3 * horizon, _FAR / size) if horizon < side else math.inf
        elif hint[2] > 0:
            hint[2], horizon = 0.0, _HORIZON / size
        else:
            _close_off(context, information)
            return -1


@kernel
def _close_off(context: SearchContext, information: InformationGain) -> None:
    """After a flood with no horizon, mark the unseen cells that it did not reach."""
    cells, side = context.coverage.cells, len(context.coverage.cells)
    for cell in range(side * side):
        if cells[cell // side, cell % side] < SEEN and not reached(information.work, cell):
            cells[cell // side, cell % side] = CLOSED


@kernel
def _best(
    context: SearchContext, information: InformationGain, box: Box, lattice: int, viewpoint: int
) -> tuple[int, float]:
    side = len(information.wanted)
    best, best_rate = -1, 0.0
    if (
        viewpoint >= 0
        and reached(information.work, viewpoint)
        and information.wanted[viewpoint // side, viewpoint % side]
    ):
        best, best_rate = viewpoint, _LOYALTY * _rate(context, information, box, viewpoint)
    for row in range(box[0], box[2], lattice):
        for column in range(box[1], box[3], lattice):
            if information.wanted[row, column]:
                rate = _rate(context, information, box, row * side + column)
                if rate > best_rate:
                    best, best_rate = row * side + column, rate
    return best, best_rate


@kernel
def _rate(context: SearchContext, information: InformationGain, box: Box, end: int) -> float:
    """What the route to a cell uncovers, over what the route costs."""
    side, motion = len(information.wanted), context.motion
    _add_up_route(context, information, box, end)
    x, y = centre_of(context.coverage, information.early[end] // side, information.early[end] % side)
    turn = abs(wrap(math.atan2(y - motion.y, x - motion.x) - motion.yaw))
    cost = information.work.cost[end] * context.coverage.size + _SET_OUT + _TURN * turn
    return information.gains[end] * math.sqrt(plausibility(context, end // side, end % side)) / cost


@kernel
def _add_up_route(context: SearchContext, information: InformationGain, box: Box, end: int) -> None:
    """Fill in `gains` and `early` along the route to a cell. Routes form a tree, so most of it is done already."""
    work, gains, side, size = information.work, information.gains, len(information.wanted), context.coverage.size
    half, ring = max(int(context.reach / size), 1), int(_RING / size) + 1
    path, count, cell = work.heap, 0, end  # the heap is free once the routes are found
    while cell >= 0 and gains[cell] == 0:
        path[count] = cell
        count, cell = count + 1, step_back(work, side, cell)[0]
    for index in range(count - 1, -1, -1):
        cell = path[index]
        before, stride = step_back(work, side, cell)
        swath = worth_round(information, box, cell // side, cell % side, half)
        # Unseen ground just beyond the swath would be left as a sliver, so routes keep to the edge of what is seen.
        beyond = worth_round(information, box, cell // side, cell % side, half + ring) - swath
        gain = stride * max(swath - _RING_WEIGHT * beyond, 0.1 * swath, 0.0)
        gains[cell] = gains[before] + gain if before >= 0 else 1.0
        information.early[cell] = (
            information.early[before] if before >= 0 and work.cost[before] * size > _EARLY else cell
        )
