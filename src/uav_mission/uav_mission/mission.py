"""One vehicle's mission, to a goal or in search of a target, and its outcome."""

from __future__ import annotations

import math

import numpy as np

from uav_core import outcome
from uav_core.config import Config
from uav_core.geometry import inside
from uav_core.kernel import Array, Motion
from uav_core.scan import BINS
from uav_mission.goals import check_goal
from uav_mission.navigator import Navigator, set_goal
from uav_mission.search.coverage import area_of, corners_of, extent_of, share_seen
from uav_mission.search.detections import add_detection
from uav_mission.search.searcher import Searcher
from uav_mission.search.state import OVER, PHASES

_ENDINGS = {
    outcome.REACHED: "reached the target",
    outcome.COLLISION: "collided",
    outcome.OUT_OF_BOUNDS: "left the bounds",
    outcome.TIMEOUT: "ran out of time",
    outcome.UNREACHABLE: "the goal cannot be reached: obstacles close it off",
    outcome.NOT_FOUND: "target not found",
}


class Mission:
    def __init__(self, config: Config) -> None:
        self.config, fence = config, config.mission.fence()
        self.navigator = Navigator(config, 1, max(fence[2] - fence[0], fence[3] - fence[1]))
        self.guide = self.navigator.guides[0]
        self.guide["fence"] = fence
        self.searcher: Searcher | None = None
        self.outcome: int | None = None  # None until there is something to do
        self.elapsed = 0.0  # s
        self._last: Motion | None = None
        self._inputs = (np.zeros((1, BINS), np.float32), np.zeros((1, len(Motion._fields))), np.zeros(1, bool))
        if config.search.enabled:
            self._begin_search()
        elif config.mission.goal:
            self.go_to(*config.mission.goal)
        (self.searcher or self.navigator).update(*self._inputs)  # compiles now, and not in flight
        self._inputs[2][0] = True

    def _begin_search(self) -> None:
        """It starts, and ends if nothing is found, at the origin of odom."""
        config, corners = self.config, corners_of(self.config)
        self.searcher = Searcher(self.navigator, extent_of(corners, (0.0, 0.0)))
        seconds = config.mission.time_limit or area_of(corners) / config.search.area_rate
        self.searcher.begin(0, corners, (0.0, 0.0), seconds, config.search.last_known)
        self.outcome = outcome.FLYING

    def go_to(self, x: float, y: float) -> None:
        """A goal replaces whatever the vehicle was doing, a search included."""
        check_goal(self.config, x, y)
        set_goal(self.guide, x, y)
        self.searcher, self.outcome, self.elapsed = None, outcome.FLYING, 0.0

    def detect(self, x: float, y: float) -> None:
        if self.searcher and inside(self.config.mission.fence(), x, y):
            add_detection(self.searcher.leads[0], x, y)

    def end(self, ending: int) -> None:
        """A collision spoils even a flight that has reached its goal."""
        if self.outcome == outcome.FLYING or ending == outcome.COLLISION:
            self.outcome, self.guide["active"] = ending, False
            if self.searcher:
                self.searcher.states["phase"] = OVER

    def step(self, scan: Array, motion: Motion, new_map: bool) -> Array | None:
        """Take in a frame, and return the waypoint; None to stay still."""
        last, self._last = self._last, motion
        if self.outcome == outcome.FLYING and last and not new_map:
            self.elapsed += min(motion.t - last.t, 1.0)
        self.guide["mapping"] &= not new_map
        self._inputs[0][0], self._inputs[1][0] = scan, motion
        (self.searcher or self.navigator).update(*self._inputs)
        ending = int((self.searcher.states[0] if self.searcher else self.guide)["outcome"])
        fence = self.config.mission.fence()
        if ending != outcome.FLYING:
            self.end(ending)
        elif last and inside(fence, last.x, last.y) and not inside(fence, motion.x, motion.y):
            self.end(outcome.OUT_OF_BOUNDS)
        elif not self.searcher and 0 < self.config.mission.time_limit < self.elapsed:
            self.end(outcome.TIMEOUT)
        return self.guide["waypoint"] if self.outcome == outcome.FLYING and not self.guide["hold"] else None

    def describe(self) -> tuple[str, dict[str, object]]:
        """A message, and the figures that go with it."""
        if self.outcome is None:
            return "waiting for a goal", {}
        values: dict[str, object] = {"outcome": outcome.OUTCOMES[self.outcome], "time": round(self.elapsed, 1)}
        if self._last:
            values["distance"] = round(math.dist(self.guide["goal"], (self._last.x, self._last.y)), 2)
        values["goal_x"], values["goal_y"] = self.guide["goal"].round(2).tolist()
        if self.searcher:
            values["covered"] = round(share_seen(self.searcher.cells[0]), 4)
        if self.outcome != outcome.FLYING:
            return _ENDINGS[self.outcome], values
        return PHASES[self.searcher.states[0]["phase"]] if self.searcher else "flying to the goal", values
