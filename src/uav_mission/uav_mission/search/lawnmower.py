"""The lawn-mower pattern, which the adaptive sweep is measured against."""

from __future__ import annotations

import math

import numpy as np

from uav_core.geometry import length
from uav_core.kernel import Array, kernel
from uav_mission.search.coverage import OUTSIDE, Coverage, cell_at
from uav_mission.search.state import SWEEPING, SearchContext, futile, map_cost, set_viewpoint

MAX_STATIONS = 8192


def stations(coverage: Coverage, start: tuple[float, float], reach: float) -> Array:
    """Points along lanes that run the long way, a swath apart, from the corner nearest `start`."""
    rows, columns = np.nonzero(coverage.cells != OUTSIDE)
    corner = np.array([coverage.x, coverage.y])
    low = corner + np.array([columns.min(), rows.min()]) * coverage.size
    high = corner + np.array([columns.max() + 1, rows.max() + 1]) * coverage.size
    long = int(np.argmax(high - low))
    run, width = (high - low)[long], (high - low)[1 - long]
    lanes = math.ceil(width / (2 * reach))
    inset = min(reach / 3, run / 2)  # the detector covers the rest of the lane, and most of its corners
    along = np.linspace(low[long] + inset, high[long] - inset, min(math.ceil(run / 10) + 1, MAX_STATIONS // lanes))
    across = low[1 - long] + (np.arange(lanes) + 0.5) * width / lanes
    along, across = (
        v if abs(v[0] - at) <= abs(v[-1] - at) else v[::-1]
        for v, at in ((along, start[long]), (across, start[1 - long]))
    )
    points = np.array([(a, b) for lane, b in enumerate(across) for a in along[:: -1 if lane % 2 else 1]])
    return points[:, ::-1] if long else points


@kernel
def mow(context: SearchContext, points: Array) -> bool:
    """Fly the stations in turn, passing over those that turn out to be inside or behind something."""
    state, coverage = context.state, context.coverage
    first = max(state.viewpoint, 0) + (state.viewpoint >= 0 and futile(context))
    for station in range(first, state.stations):
        x, y = points[station, 0], points[station, 1]
        passed = (
            length(x - context.motion.x, y - context.motion.y) < 4 or coverage.cells[cell_at(coverage, x, y)] == OUTSIDE
        )
        if not passed and map_cost(context, x, y) < math.inf:
            if station != state.viewpoint or state.phase != SWEEPING:
                set_viewpoint(context, station, (x, y))
            return True
    return False
