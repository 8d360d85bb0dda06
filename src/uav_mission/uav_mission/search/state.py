"""A search's state, and the place that it has sent the navigator to."""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

import numpy as np

from uav_core.geometry import length
from uav_core.kernel import Array, kernel
from uav_core.motion import Motion, Point
from uav_core.struct import Struct
from uav_mission.costmap import Costmap, clearance_at, cost_rate
from uav_mission.navigator import NavState, set_goal
from uav_mission.search.coverage import Coverage

OVER, SWEEPING, CHECKING, APPROACHING, RETURNING = range(5)
PHASES = ("over", "sweeping", "checking a detection", "flying to the target", "returning to the start")
_GIVE_UP = 20.0  # s for which a viewpoint may come no nearer


class SearchState(Struct):
    """In odom: m and s."""

    phase: int
    outcome: int  # out
    grid: Annotated[Array, "f8", 3]  # the coverage grid's corner, and its cell size
    start: Annotated[Array, "f8", 2]
    hint: Annotated[Array, "f8", 3]  # the last known x, y and radius; the radius becomes 0 once that disc is seen
    focus: Annotated[Array, "f8", 2]  # where the target is likeliest
    time_left: float
    t: float
    viewpoint: int  # the cell being flown for, or the lawn-mower's station; -1 for none
    stations: int
    since_choice: float
    closest: float  # to the viewpoint
    stalled: float  # since that fell


class SearchContext(NamedTuple):
    """All that one vehicle knows in one frame."""

    state: SearchState
    coverage: Coverage
    nav: NavState
    costmap: Costmap
    motion: Motion
    reach: float  # m within which the detector sees all of a cell
    dt: float  # s since the last frame


@kernel
def map_cost(context: SearchContext, x: float, y: float) -> float:
    """Of a metre flown there, at the vehicle's height; infinity where it cannot fly."""
    point = Point(x, y, context.motion.z)
    clearance = clearance_at(context.costmap, point)
    return math.inf if clearance < context.costmap.lethal else cost_rate(context.costmap, point, clearance)


@kernel
def set_viewpoint(context: SearchContext, viewpoint: int, point: tuple[float, float]) -> None:
    context.state.viewpoint, context.state.closest, context.state.stalled = viewpoint, np.inf, 0.0
    set_goal(context.nav, Point(point[0], point[1], math.nan))


@kernel
def futile(context: SearchContext) -> bool:
    """Whether the navigator is done with the viewpoint, has no route to it, or gets no nearer."""
    state, nav = context.state, context.nav
    distance = length(nav.goal.x - context.motion.x, nav.goal.y - context.motion.y)
    state.stalled = 0.0 if distance < state.closest else state.stalled + context.dt
    state.closest = min(state.closest, distance)
    return not nav.active or nav.blocked > 0 or state.stalled > _GIVE_UP * (1 + state.closest / 10)
