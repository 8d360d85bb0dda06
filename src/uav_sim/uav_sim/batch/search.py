"""The search task in the fast simulator: each mission's goal is the hidden target, and the bounds are the area."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from uav_core.config import FRAME_PERIOD, Config
from uav_core.jit import compiled
from uav_core.kernel import Array
from uav_core.motion import Bounds, Point
from uav_mission.navigator import NavState
from uav_mission.navigators import Navigators
from uav_mission.search.coverage import area_of, rectangle
from uav_mission.search.detections import add_detection
from uav_mission.search.searcher import Searcher, check_search
from uav_sim.batch.simulator import BatchSim
from uav_sim.batch.tasks import TaskSet
from uav_sim.detector import Detector, detect
from uav_sim.scene import Scene


def allow_search_time(config: Config, task_set: TaskSet) -> TaskSet:
    areas = np.array([area_of(rectangle(world.bounds)) for world in task_set.worlds])
    task_set.tasks["time_limit"] = config.mission.time_limit or areas[task_set.tasks["world"]] / config.search.area_rate
    task_set.tasks["mission"]["shortest"] = math.nan  # no measure of a search
    return task_set


@compiled
def _look(
    configs: Array,
    searches: Array,
    scene: Scene,
    flights: Array,
    detectors: Array,
    candidates: Array,
    fresh: Array,
    goal_counts: Array,
) -> None:
    for index in range(len(flights)):
        flight, detector = flights[index], detectors[index]
        if fresh[index]:
            detect(
                configs[0], searches[0], detector, scene, flight.task.world, flight.steps * FRAME_PERIOD, flight.body
            )
            goal_counts[index] |= detector.sees
            for seen, point in ((detector.sees, detector.target), (detector.alarm, detector.phantom)):
                if seen:  # relative to the vehicle, so it shares the odometry's error
                    add_detection(candidates[index], point.x - flight.origin.x, point.y - flight.origin.y)


class SearchSim(BatchSim):
    """With `hint_radius`, each search is given a last known position that is within that of the truth."""

    def __init__(
        self, config: Config, task_set: TaskSet, count: int, *arguments: Any, hint_radius: float = 0.0
    ) -> None:
        check_search(config)
        super().__init__(config, task_set, count, *arguments)
        assert self.navigators
        self.searcher = Searcher(self.navigators, task_set.extent)
        self._hint_radius = hint_radius
        self._detectors = Detector.zeros(count)

    def _navigate(self, navigators: Navigators, motions: Array, fresh: Array) -> Array:
        for index in np.flatnonzero(fresh & ~navigators.states["started"]):
            self._begin(int(index), navigators.states[index])
        searcher, scene = self.searcher, self.task_set.scene
        _look(
            self.record,
            searcher.record,
            scene,
            self.flights,
            self._detectors,
            searcher.candidates,
            fresh,
            self.goal_counts,
        )
        searcher.update(self.scans, motions, fresh)
        navigators.update(motions, fresh)
        return searcher.states["outcome"]

    def _begin(self, index: int, nav: NavState) -> None:
        flight = self.flights[index]
        rng, hint = np.random.default_rng(flight.task.seed), self.config.search.last_known
        self._detectors[index] = ((rng.integers(2**63),), flight.task.mission.goal, False, False, (0, 0, 0))
        if self._hint_radius:
            distance, bearing = self._hint_radius * math.sqrt(rng.random()), rng.uniform(0, 2 * math.pi)
            hint = (
                nav.goal.x + distance * math.cos(bearing),
                nav.goal.y + distance * math.sin(bearing),
                self._hint_radius,
            )
        # The pilot must not keep the goal that a flight to a known target would have been given.
        nav.goal = flight.waypoint = Point(0.0, 0.0, math.nan)
        nav.active = self.goal_counts[index] = False
        self.searcher.begin(index, rectangle(Bounds(*nav.fence)), (0.0, 0.0), flight.task.time_limit, hint)
