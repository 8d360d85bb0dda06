"""The search: it hands the navigator one goal after another, and decides when the search is over."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from uav_core.config import Config, as_record
from uav_core.errors import UavnavError
from uav_core.geometry import clip, length
from uav_core.jit import compiled
from uav_core.kernel import Array, Record, kernel
from uav_core.outcome import FLYING, NOT_FOUND
from uav_core.settings.search import Search
from uav_mission.navigator import Navigator, motion_of, set_goal
from uav_mission.search.coverage import OUTSIDE, Coverage, lay_out, mark_seen, side_for, sure_range
from uav_mission.search.detections import CANDIDATE, CANDIDATES, best_candidate
from uav_mission.search.information_gain import InformationGain, make_information_gain
from uav_mission.search.lawnmower import MAX_STATIONS, mow, stations
from uav_mission.search.state import APPROACHING, CHECKING, OVER, RETURNING, SEARCH, SWEEPING, SearchContext
from uav_mission.search.sweep import sweep


class _Vehicles(NamedTuple):
    """Arrays with an element for each vehicle."""

    states: Array
    candidates: Array
    cells: Array
    hidden: Array
    stations: Array
    guides: Array
    penalty: Array


@kernel
def _send(guide: Record, x: float, y: float) -> None:
    if not guide["active"] or length(guide["goal"][0] - x, guide["goal"][1] - y) > 0.3:
        set_goal(guide, x, y)


@kernel
def _follow_candidate(config: Config, search: Search, context: SearchContext, candidates: Array, scan: Array) -> bool:
    """Send the navigator to the best candidate, if there is one that is worth the time."""
    state, guide = context.state, context.guide
    best = best_candidate(config, context, candidates, scan, search.confirmations)
    confirmed = best >= 0 and candidates[best]["hits"] >= search.confirmations
    if state["phase"] == CHECKING and best >= 0 and not confirmed and (not guide["active"] or guide["blocked"] > 0):
        candidates[best]["hits"], best = 0.0, -1
    if confirmed or (best >= 0 and state["time_left"] > 0):
        state["phase"] = APPROACHING if confirmed else CHECKING
        _send(guide, candidates[best]["x"], candidates[best]["y"])
        return True
    if state["phase"] == CHECKING:  # back to the sweep, whose last viewpoint the navigator has forgotten
        guide["active"], guide["blocked"], state["closest"] = True, 0.0, np.inf
        state["viewpoint"] = state["viewpoint"] if search.mowing else -1
    return False


@compiled
def _update(
    configs: Array,
    searches: Array,
    vehicles: _Vehicles,
    information: InformationGain,
    scans: Array,
    motions: Array,
    fresh: Array,
) -> None:
    config, search = configs[0], searches[0]
    for index in range(len(fresh)):
        state, guide, motion = vehicles.states[index], vehicles.guides[index], motion_of(motions[index])
        if not fresh[index] or state["phase"] == OVER:
            continue
        dt, grid = clip(motion.t - state["t"], 0.0, 0.5), state["grid"]
        state["t"], state["time_left"] = motion.t, state["time_left"] - dt
        coverage = Coverage(vehicles.cells[index], vehicles.hidden[index], grid[0], grid[1], grid[2])
        reach = sure_range(config, coverage, search.range)
        context = SearchContext(state, coverage, guide, vehicles.penalty[index], motion, reach, dt)
        mark_seen(config, coverage, scans[index], motion, reach)
        if state["phase"] in (APPROACHING, RETURNING) and not guide["active"]:
            state["phase"], state["outcome"] = OVER, guide["outcome"] if state["phase"] == APPROACHING else NOT_FOUND
        elif not _follow_candidate(config, search, context, vehicles.candidates[index], scans[index]):
            going_on = state["phase"] != RETURNING and state["time_left"] > 0
            if going_on:
                going_on = (
                    mow(config, context, vehicles.stations[index])
                    if search.mowing
                    else sweep(config, context, information)
                )
            state["phase"] = SWEEPING if going_on else RETURNING
            if not going_on:
                _send(guide, state["start"][0], state["start"][1])


class Searcher:
    """Searches with each of a navigator's vehicles. `extent` (m) is the most that an area and its start span."""

    def __init__(self, navigator: Navigator, extent: float) -> None:
        config, count, side = navigator.config, len(navigator.guides), side_for(extent)
        if not config.mission.use_map:
            raise UavnavError("a search needs the map; set mission.use_map=true")
        self.navigator, self.config = navigator, config
        self.states = np.zeros(count, SEARCH)
        self.candidates = np.zeros((count, CANDIDATES), CANDIDATE)
        self.cells = np.full((count, side, side), OUTSIDE, np.uint8)
        hidden, lanes = np.zeros_like(self.cells), np.zeros((count, MAX_STATIONS * config.search.mowing, 2))
        self._vehicles = _Vehicles(
            self.states, self.candidates, self.cells, hidden, lanes, navigator.guides, navigator.penalty
        )
        self._information, self.record = make_information_gain(side), as_record(config.search)

    def begin(
        self, index: int, corners: Array, start: tuple[float, float], seconds: float, hint: tuple[float, ...]
    ) -> None:
        """Start a search of the polygon `corners`. The guide's fence must be set."""
        vehicles = self._vehicles
        coverage = lay_out(self.cells[index], vehicles.hidden[index], corners, start, vehicles.guides[index]["fence"])
        self.states[index], self.candidates[index] = np.zeros((), SEARCH), np.zeros((), CANDIDATE)
        state = self.states[index]
        state["phase"], state["outcome"], state["viewpoint"], state["time_left"] = SWEEPING, FLYING, -1, seconds
        state["grid"], state["start"], state["hint"] = coverage[2:], start, hint or 0.0
        state["focus"] = hint[:2] or start
        if self.config.search.mowing:
            points = stations(coverage, start, sure_range(self.config, coverage, self.config.search.range))
            vehicles.stations[index, : len(points)], state["stations"] = points, len(points)

    def update(self, scans: Array, motions: Array, fresh: Array) -> None:
        """In place of the navigator's own `update`. The first frame only starts the map."""
        navigator = self.navigator
        ready = fresh & navigator.guides["mapping"]
        _update(navigator.record, self.record, self._vehicles, self._information, scans, motions, ready)
        navigator.update(scans, motions, fresh)
