"""The search: it hands the navigator one goal after another, and decides when the search is over."""

from __future__ import annotations

import numpy as np

from uav_core.config import Config, as_record
from uav_core.errors import UavnavError
from uav_core.geometry import clip, length
from uav_core.jit import compiled
from uav_core.kernel import Array, Motion, Record, kernel
from uav_core.outcome import FLYING, NOT_FOUND
from uav_core.settings.search import Search
from uav_mission.grid import LETHAL
from uav_mission.navigator import Navigator, motion_of, set_goal
from uav_mission.search import lawnmower
from uav_mission.search.coverage import (
    CLOSED,
    OUTSIDE,
    SEEN,
    Coverage,
    cell_at,
    centre_of,
    lay_out,
    mark_seen,
    side_for,
    sure_range,
)
from uav_mission.search.leads import LEAD, LEADS, best_lead
from uav_mission.search.sweep import Scratch, choose, make_scratch, map_penalty

OVER, SWEEPING, CHECKING, APPROACHING, RETURNING = range(5)
PHASES = ("over", "sweeping", "checking a detection", "flying to the target", "returning to the start")
_RETHINK, _SOONEST = 3.0, 1.2  # s between choices of where to look: at most, and at least
_GIVE_UP = 20.0  # s for which an aim may come no nearer

SEARCH = np.dtype(
    [
        ("phase", "i8"),
        ("outcome", "i8"),  # out
        ("grid", "f8", 3),  # the coverage grid's corner, and its cell size (m)
        ("start", "f8", 2),
        ("hint", "f8", 3),
        ("time_left", "f8"),
        ("t", "f8"),
        ("aim", "i8"),  # the cell being flown for, or the lawn-mower's station
        ("stations", "i8"),
        ("since_choice", "f8"),
        ("closest", "f8"),  # m to the aim
        ("stalled", "f8"),  # s since that fell
    ]
)


@kernel
def _send(guide: Record, x: float, y: float) -> None:
    if not guide["active"] or length(guide["goal"][0] - x, guide["goal"][1] - y) > 0.3:
        set_goal(guide, x, y)


@kernel
def _futile(state: Record, guide: Record, motion: Motion, dt: float) -> bool:
    """Whether the navigator is done with the aim, has no route to it, or gets no nearer."""
    distance = length(guide["goal"][0] - motion.x, guide["goal"][1] - motion.y)
    state["stalled"] = 0.0 if distance < state["closest"] else state["stalled"] + dt
    state["closest"] = min(state["closest"], distance)
    return not guide["active"] or guide["blocked"] > 0 or state["stalled"] > _GIVE_UP * (1 + state["closest"] / 10)


@kernel
def _aim(state: Record, guide: Record, aim: int, point: tuple[float, float]) -> None:
    state["aim"], state["closest"], state["stalled"] = aim, np.inf, 0.0
    set_goal(guide, point[0], point[1])


@kernel
def _sweep(
    config: Config,
    state: Record,
    coverage: Coverage,
    scratch: Scratch,
    guide: Record,
    penalty: Array,
    motion: Motion,
    reach: float,
    dt: float,
) -> bool:
    """Keep the navigator flying for unseen ground; false when there is none left."""
    side, aim = len(coverage.cells), state["aim"]
    state["since_choice"] += dt
    if aim >= 0 and _futile(state, guide, motion, dt):
        for row in range(max(aim // side - 1, 0), min(aim // side + 2, side)):
            for column in range(max(aim % side - 1, 0), min(aim % side + 2, side)):
                if coverage.cells[row, column] < SEEN:
                    coverage.cells[row, column] = CLOSED
        aim = -1
    done = aim >= 0 and coverage.cells[aim // side, aim % side] >= SEEN
    if aim < 0 or state["since_choice"] > (_SOONEST if done else max(_RETHINK, state["closest"] / 12)):
        state["since_choice"] = 0.0
        chosen = choose(config, coverage, scratch, guide, penalty, motion, reach, state["hint"], aim)
        if chosen < 0:
            return False
        if chosen != aim:
            _aim(state, guide, chosen, centre_of(coverage, chosen // side, chosen % side))
    return True


@kernel
def _mow(
    config: Config,
    state: Record,
    coverage: Coverage,
    stations: Array,
    guide: Record,
    penalty: Array,
    motion: Motion,
    dt: float,
) -> bool:
    """Fly the stations in turn, passing over those that turn out to be inside or behind something."""
    first = max(state["aim"], 0)
    if state["aim"] >= 0 and _futile(state, guide, motion, dt):
        first += 1
    for station in range(first, state["stations"]):
        x, y = stations[station, 0], stations[station, 1]
        passed = length(x - motion.x, y - motion.y) < 4 or coverage.cells[cell_at(coverage, x, y)] == OUTSIDE
        if not passed and map_penalty(config, guide, penalty, x, y) != LETHAL:
            if station != state["aim"] or state["phase"] != SWEEPING:
                _aim(state, guide, station, (x, y))
            return True
    return False


@kernel
def _search(
    config: Config,
    search: Search,
    state: Record,
    leads: Array,
    cells: Array,
    stations: Array,
    scratch: Scratch,
    guide: Record,
    penalty: Array,
    scan: Array,
    motion: Motion,
) -> None:
    dt = clip(motion.t - state["t"], 0.0, 0.5)
    state["t"], state["time_left"] = motion.t, state["time_left"] - dt
    coverage = Coverage(cells[0], cells[1], state["grid"][0], state["grid"][1], state["grid"][2])
    reach, phase = sure_range(config, coverage, search.range), state["phase"]
    mark_seen(config, coverage, scan, motion, reach)
    if phase in (APPROACHING, RETURNING) and not guide["active"]:
        state["phase"], state["outcome"] = OVER, guide["outcome"] if phase == APPROACHING else NOT_FOUND
        return
    best = best_lead(config, leads, scan, motion, reach, search.confirmations, dt)
    confirmed = best >= 0 and leads[best]["hits"] >= search.confirmations
    if phase == CHECKING and best >= 0 and not confirmed and (not guide["active"] or guide["blocked"] > 0):
        leads[best]["hits"], best = 0.0, -1
    if confirmed or (best >= 0 and state["time_left"] > 0):
        state["phase"] = APPROACHING if confirmed else CHECKING
        _send(guide, leads[best]["x"], leads[best]["y"])
        return
    if phase == CHECKING:  # back to the sweep, whose last aim the navigator has forgotten
        guide["active"], guide["blocked"], state["closest"] = True, 0.0, np.inf
        state["aim"] = state["aim"] if search.mowing else -1
    going_on = phase != RETURNING and state["time_left"] > 0
    if going_on and search.mowing:
        going_on = _mow(config, state, coverage, stations, guide, penalty, motion, dt)
    elif going_on:
        going_on = _sweep(config, state, coverage, scratch, guide, penalty, motion, reach, dt)
    state["phase"] = SWEEPING if going_on else RETURNING
    if not going_on:
        _send(guide, state["start"][0], state["start"][1])


@compiled
def _update(
    configs: Array,
    searches: Array,
    states: Array,
    leads: Array,
    cells: Array,
    stations: Array,
    scratch: Scratch,
    guides: Array,
    penalty: Array,
    scans: Array,
    motions: Array,
    fresh: Array,
) -> None:
    for i in range(len(states)):
        if fresh[i] and states[i]["phase"] != OVER:
            _search(
                configs[0],
                searches[0],
                states[i],
                leads[i],
                cells[i],
                stations[i],
                scratch,
                guides[i],
                penalty[i],
                scans[i],
                motion_of(motions[i]),
            )


class Searcher:
    """Searches with each of a navigator's vehicles. `extent` (m) is the most that an area and its start span."""

    def __init__(self, navigator: Navigator, extent: float) -> None:
        config, count, side = navigator.config, len(navigator.guides), side_for(extent)
        if not config.mission.use_map:
            raise UavnavError("a search needs the map; set mission.use_map=true")
        self.navigator, self.config = navigator, config
        self.states = np.zeros(count, SEARCH)
        self.leads = np.zeros((count, LEADS), LEAD)
        self._grids = np.full((count, 2, side, side), OUTSIDE, np.uint8)
        self.cells = self._grids[:, 0]
        self._stations = np.zeros((count, lawnmower.MAX_STATIONS * config.search.mowing, 2))
        self._scratch, self.record = make_scratch(side), as_record(config.search)

    def begin(
        self, index: int, corners: Array, start: tuple[float, float], seconds: float, hint: tuple[float, ...]
    ) -> None:
        """Start a search of the polygon `corners`. The guide's fence must be set."""
        coverage = lay_out(
            self.cells[index], self._grids[index, 1], corners, start, self.navigator.guides[index]["fence"]
        )
        self.states[index], self.leads[index] = np.zeros((), SEARCH), np.zeros((), LEAD)
        state = self.states[index]
        state["phase"], state["outcome"], state["aim"], state["time_left"] = SWEEPING, FLYING, -1, seconds
        state["grid"], state["start"], state["hint"] = coverage[2:], start, hint or 0.0
        if self.config.search.mowing:
            points = lawnmower.stations(coverage, start, sure_range(self.config, coverage, self.config.search.range))
            self._stations[index, : len(points)], state["stations"] = points, len(points)

    def update(self, scans: Array, motions: Array, fresh: Array) -> None:
        """In place of the navigator's own `update`. The first frame only starts the map."""
        navigator = self.navigator
        ready = fresh & navigator.guides["mapping"]
        _update(
            navigator.record,
            self.record,
            self.states,
            self.leads,
            self._grids,
            self._stations,
            self._scratch,
            navigator.guides,
            navigator.penalty,
            scans,
            motions,
            ready,
        )
        navigator.update(scans, motions, fresh)
