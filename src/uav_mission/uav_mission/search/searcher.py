"""The search: it hands the navigator one goal after another, and decides when the search is over."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.config import Config, as_record
from uav_core.errors import UavnavError
from uav_core.geometry import clip, length
from uav_core.jit import compiled
from uav_core.kernel import Array, kernel
from uav_core.motion import Bounds, Point, motion_from, point_of
from uav_core.outcome import FLYING, NOT_FOUND
from uav_core.scan import BEARINGS
from uav_core.settings.search import Search
from uav_mission.navigator import NavState, costmap_of, set_goal
from uav_mission.navigators import Navigators
from uav_mission.search.coverage import OUTSIDE, Coverage, lay_out, mark_seen, side_for, sure_range
from uav_mission.search.detections import CANDIDATES, Candidate, best_candidate
from uav_mission.search.information_gain import InformationGain, make_information_gain
from uav_mission.search.lawnmower import MAX_STATIONS, mow, stations
from uav_mission.search.state import APPROACHING, CHECKING, OVER, RETURNING, SWEEPING, SearchContext, SearchState
from uav_mission.search.sweep import sweep
from uav_perception.space import Spaces, space_of


class _Vehicles(NamedTuple):
    """Arrays with an element for each vehicle."""

    states: Array
    candidates: Array
    cells: Array
    hidden: Array
    stations: Array
    navs: Array


@kernel
def _send(nav: NavState, x: float, y: float) -> None:
    if not nav.active or length(nav.goal.x - x, nav.goal.y - y) > 0.3:
        set_goal(nav, Point(x, y, math.nan))


@kernel
def _follow_candidate(config: Config, search: Search, context: SearchContext, candidates: Array, scan: Array) -> bool:
    """Send the navigator to the best candidate, if there is one that is worth the time."""
    state, nav = context.state, context.nav
    best = best_candidate(config, context, candidates, scan, search.confirmations)
    confirmed = best >= 0 and candidates[best].hits >= search.confirmations
    if state.phase == CHECKING and best >= 0 and not confirmed and (not nav.active or nav.blocked > 0):
        candidates[best].hits, best = 0.0, -1
    if confirmed or (best >= 0 and state.time_left > 0):
        state.phase = APPROACHING if confirmed else CHECKING
        _send(nav, candidates[best].x, candidates[best].y)
        return True
    if state.phase == CHECKING:  # back to the sweep, whose last viewpoint the navigator has forgotten
        nav.active, nav.blocked, state.closest = True, 0.0, np.inf
        state.viewpoint = state.viewpoint if search.mowing else -1
    return False


@compiled
def _update(
    configs: Array,
    searches: Array,
    vehicles: _Vehicles,
    spaces: Spaces,
    information: InformationGain,
    scans: Array,
    motions: Array,
    fresh: Array,
) -> None:
    config, search = configs[0], searches[0]
    for index in range(len(fresh)):
        state, nav, motion = vehicles.states[index], vehicles.navs[index], motion_from(motions[index])
        if not fresh[index] or state.phase == OVER:
            continue
        dt, grid = clip(motion.t - state.t, 0.0, 0.5), state.grid
        state.t, state.time_left = motion.t, state.time_left - dt
        coverage = Coverage(vehicles.cells[index], vehicles.hidden[index], grid[0], grid[1], grid[2])
        reach = sure_range(config, coverage, search.range)
        costmap = costmap_of(config, nav, space_of(spaces, index), point_of(motion))
        context = SearchContext(state, coverage, nav, costmap, motion, reach, dt)
        mark_seen(config, coverage, scans[index], motion, reach)
        if state.phase in (APPROACHING, RETURNING) and not nav.active:
            state.phase, state.outcome = OVER, nav.outcome if state.phase == APPROACHING else NOT_FOUND
        elif not _follow_candidate(config, search, context, vehicles.candidates[index], scans[index]):
            going_on = state.phase != RETURNING and state.time_left > 0
            if going_on:
                going_on = mow(context, vehicles.stations[index]) if search.mowing else sweep(context, information)
            state.phase = SWEEPING if going_on else RETURNING
            if not going_on:
                _send(nav, state.start[0], state.start[1])


def check_search(config: Config) -> None:
    if not config.mission.use_map:
        raise UavnavError("a search needs the map; set mission.use_map=true")


class Searcher:
    """Searches with each of the navigators' vehicles. `extent` (m) is the most that an area and its start span."""

    def __init__(self, navigators: Navigators, extent: float) -> None:
        config, count, side = navigators.config, len(navigators.states), side_for(extent)
        check_search(config)
        self.navigators, self.config = navigators, config
        self.states = SearchState.zeros(count)
        self.candidates = Candidate.zeros(count, CANDIDATES)
        self.cells = np.full((count, side, side), OUTSIDE, np.uint8)
        hidden, lanes = np.zeros_like(self.cells), np.zeros((count, MAX_STATIONS * config.search.mowing, 2))
        self._vehicles = _Vehicles(self.states, self.candidates, self.cells, hidden, lanes, navigators.states)
        self._information, self.record = make_information_gain(side), as_record(config.search)
        self._in_view = np.abs(BEARINGS) < math.radians(config.search.fov / 2)  # of the detector

    def begin(
        self, index: int, corners: Array, start: tuple[float, float], seconds: float, hint: tuple[float, ...]
    ) -> None:
        """Start a search of the polygon `corners`. The navigator's fence must be set."""
        vehicles = self._vehicles
        coverage = lay_out(
            self.cells[index], vehicles.hidden[index], corners, start, Bounds(*vehicles.navs[index].fence)
        )
        self.states[index], self.candidates[index] = SearchState.new(), Candidate.new()
        state = self.states[index]
        state.phase, state.outcome, state.viewpoint, state.time_left = SWEEPING, FLYING, -1, seconds
        state.grid, state.start, state.hint = coverage[2:], start, hint or 0.0
        state.focus = hint[:2] or start
        if self.config.search.mowing:
            swath = math.sin(math.radians(min(self.config.search.fov / 2, 90)))
            points = stations(coverage, start, swath * sure_range(self.config, coverage, self.config.search.range))
            vehicles.stations[index, : len(points)], state.stations = points, len(points)

    def update(self, scans: Array, motions: Array, fresh: Array) -> None:
        """Call it before the navigators' own `update`. The first frame only starts the map."""
        navigators = self.navigators
        scans = np.where(self._in_view, scans, np.float32(np.nan))
        ready = fresh & navigators.states["started"]
        _update(
            navigators.record, self.record, self._vehicles, navigators.spaces, self._information, scans, motions, ready
        )
