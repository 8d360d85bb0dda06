"""The adaptive sweep: fly for the unseen place whose route uncovers the most for the time that it takes."""

from __future__ import annotations

import math

from uav_core.config import Config
from uav_core.geometry import wrap
from uav_core.kernel import kernel
from uav_mission.planner import reached, step_back
from uav_mission.search.aims import Situation, futile, take_aim
from uav_mission.search.coverage import CLOSED, SEEN, centre_of
from uav_mission.search.survey import Box, Survey, likelihood, plausibility, take_survey, worth_round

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
_LOYALTY = 1.15  # how much better than the present aim another must be


@kernel
def sweep(config: Config, now: Situation, survey: Survey) -> bool:
    """Keep the navigator flying for unseen ground; false when there is none left."""
    state, cells, side = now.state, now.coverage.cells, len(now.coverage.cells)
    aim = state["aim"]
    state["since_choice"] += now.dt
    if aim >= 0 and futile(now):
        for row in range(max(aim // side - 1, 0), min(aim // side + 2, side)):
            for column in range(max(aim % side - 1, 0), min(aim % side + 2, side)):
                if cells[row, column] < SEEN:
                    cells[row, column] = CLOSED
        aim = -1
    done = aim >= 0 and cells[aim // side, aim % side] >= SEEN
    if aim < 0 or state["since_choice"] > (_SOONEST if done else max(_RETHINK, state["closest"] / 12)):
        state["since_choice"] = 0.0
        chosen = _choose(config, now, survey, aim)
        if chosen < 0:
            return False
        if chosen != aim:
            take_aim(now, chosen, centre_of(now.coverage, chosen // side, chosen % side))
    return True


@kernel
def _choose(config: Config, now: Situation, survey: Survey, aim: int) -> int:
    """The flat index of the cell to fly for, or -1 when all that can be reached has been seen."""
    side, size, hint = len(now.coverage.cells), now.coverage.size, now.state["hint"]
    rich = _RICH * (2 * now.reach / size) ** 2 * likelihood(now, now.motion.x, now.motion.y)
    horizon = _HORIZON / size
    while True:
        box = take_survey(config, now, survey, horizon)
        best, rate = _best(now, survey, box, _LATTICE, aim)
        if best < 0:
            best, rate = _best(now, survey, box, 1, aim)
        # Scraps nearby can wait if there is open ground further off.
        if best >= 0 and (rate > rich or horizon >= min(side, _FAR / size) or hint[2] > 0):
            return best
        if horizon < math.inf:
            horizon = max(3 * horizon, _FAR / size) if horizon < side else math.inf
        elif hint[2] > 0:
            hint[2], horizon = 0.0, _HORIZON / size
        else:
            _close_off(now, survey)
            return -1


@kernel
def _close_off(now: Situation, survey: Survey) -> None:
    """After a survey with no horizon, mark the unseen cells that it did not reach."""
    cells, side = now.coverage.cells, len(now.coverage.cells)
    for cell in range(side * side):
        if cells[cell // side, cell % side] < SEEN and not reached(survey.work, cell):
            cells[cell // side, cell % side] = CLOSED


@kernel
def _best(now: Situation, survey: Survey, box: Box, lattice: int, aim: int) -> tuple[int, float]:
    side = len(survey.wanted)
    best, best_rate = -1, 0.0
    if aim >= 0 and reached(survey.work, aim) and survey.wanted[aim // side, aim % side]:
        best, best_rate = aim, _LOYALTY * _rate(now, survey, box, aim)
    for row in range(box[0], box[2], lattice):
        for column in range(box[1], box[3], lattice):
            if survey.wanted[row, column]:
                rate = _rate(now, survey, box, row * side + column)
                if rate > best_rate:
                    best, best_rate = row * side + column, rate
    return best, best_rate


@kernel
def _rate(now: Situation, survey: Survey, box: Box, end: int) -> float:
    """What the route to a cell uncovers, over what the route costs."""
    side, motion = len(survey.wanted), now.motion
    _add_up_route(now, survey, box, end)
    x, y = centre_of(now.coverage, survey.early[end] // side, survey.early[end] % side)
    turn = abs(wrap(math.atan2(y - motion.y, x - motion.x) - motion.yaw))
    cost = survey.work.cost[end] * now.coverage.size + _SET_OUT + _TURN * turn
    return survey.gains[end] * math.sqrt(plausibility(now, end // side, end % side)) / cost


@kernel
def _add_up_route(now: Situation, survey: Survey, box: Box, end: int) -> None:
    """Fill in `gains` and `early` along the route to a cell. Routes form a tree, so most of it is done already."""
    work, gains, side, size = survey.work, survey.gains, len(survey.wanted), now.coverage.size
    half, ring = max(int(now.reach / size), 1), int(_RING / size) + 1
    path, count, cell = work.heap, 0, end  # the heap is free once the routes are found
    while cell >= 0 and gains[cell] == 0:
        path[count] = cell
        count, cell = count + 1, step_back(work, side, cell)[0]
    for index in range(count - 1, -1, -1):
        cell = path[index]
        before, stride = step_back(work, side, cell)
        swath = worth_round(survey, box, cell // side, cell % side, half)
        # Unseen ground just beyond the swath would be left as a sliver, so routes keep to the edge of what is seen.
        beyond = worth_round(survey, box, cell // side, cell % side, half + ring) - swath
        gain = stride * max(swath - _RING_WEIGHT * beyond, 0.1 * swath, 0.0)
        gains[cell] = gains[before] + gain if before >= 0 else 1.0
        survey.early[cell] = survey.early[before] if before >= 0 and work.cost[before] * size > _EARLY else cell
