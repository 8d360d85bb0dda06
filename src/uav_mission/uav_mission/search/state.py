"""A search's state, and the place that it has sent the navigator to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from uav_core.config import Config
from uav_core.geometry import length
from uav_core.kernel import Array, Motion, Record, kernel
from uav_mission.navigator import set_goal, to_cells
from uav_mission.search.coverage import Coverage

OVER, SWEEPING, CHECKING, APPROACHING, RETURNING = range(5)
PHASES = ("over", "sweeping", "checking a detection", "flying to the target", "returning to the start")
_GIVE_UP = 20.0  # s for which a viewpoint may come no nearer

# In odom: m and s.
SEARCH = np.dtype(
    [
        ("phase", "i8"),
        ("outcome", "i8"),  # out
        ("grid", "f8", 3),  # the coverage grid's corner, and its cell size
        ("start", "f8", 2),
        ("hint", "f8", 3),  # the last known x, y and radius; the radius becomes 0 once that disc is seen
        ("focus", "f8", 2),  # where the target is likeliest
        ("time_left", "f8"),
        ("t", "f8"),
        ("viewpoint", "i8"),  # the cell being flown for, or the lawn-mower's station; -1 for none
        ("stations", "i8"),
        ("since_choice", "f8"),
        ("closest", "f8"),  # to the viewpoint
        ("stalled", "f8"),  # since that fell
    ]
)


class SearchContext(NamedTuple):
    """All that one vehicle knows in one frame."""

    state: Record  # of SEARCH
    coverage: Coverage
    guide: Record  # the navigator's, as is the map's `penalty`
    penalty: Array
    motion: Motion
    reach: float  # m within which the detector sees all of a cell
    dt: float  # s since the last frame


@kernel
def map_penalty(config: Config, context: SearchContext, x: float, y: float) -> int:
    column, row = to_cells(config, context.guide, x, y)
    side = len(context.penalty)
    return context.penalty[int(row), int(column)] if 0 <= row < side and 0 <= column < side else 0


@kernel
def set_viewpoint(context: SearchContext, viewpoint: int, point: tuple[float, float]) -> None:
    context.state["viewpoint"], context.state["closest"], context.state["stalled"] = viewpoint, np.inf, 0.0
    set_goal(context.guide, point[0], point[1])


@kernel
def futile(context: SearchContext) -> bool:
    """Whether the navigator is done with the viewpoint, has no route to it, or gets no nearer."""
    state, guide = context.state, context.guide
    distance = length(guide["goal"][0] - context.motion.x, guide["goal"][1] - context.motion.y)
    state["stalled"] = 0.0 if distance < state["closest"] else state["stalled"] + context.dt
    state["closest"] = min(state["closest"], distance)
    return not guide["active"] or guide["blocked"] > 0 or state["stalled"] > _GIVE_UP * (1 + state["closest"] / 10)
