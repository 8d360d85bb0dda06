"""The search task in the fast simulator: each mission's goal is the hidden target, and the bounds are the area."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from uav_core.config import FRAME_PERIOD, Config
from uav_core.jit import compiled
from uav_core.kernel import Array
from uav_mission.navigator import Navigator
from uav_mission.search.coverage import area_of, rectangle
from uav_mission.search.detections import add_detection
from uav_mission.search.searcher import Searcher
from uav_sim.batch.flight import odometry
from uav_sim.batch.simulator import BatchSim
from uav_sim.batch.tasks import TaskSet
from uav_sim.detector import DETECTOR, detect


def allow_search_time(config: Config, task_set: TaskSet) -> TaskSet:
    areas = np.array([area_of(rectangle(world.bounds)) for world in task_set.worlds])
    task_set.tasks["time_limit"] = config.mission.time_limit or areas[task_set.tasks["world"]] / config.search.area_rate
    task_set.tasks["mission"]["shortest"] = math.nan  # no measure of a search
    return task_set


@compiled
def _look(
    configs: Array,
    searches: Array,
    flights: Array,
    detectors: Array,
    candidates: Array,
    obstacles: Array,
    spans: Array,
    fresh: Array,
    goal_counts: Array,
) -> None:
    for index in range(len(flights)):
        flight, detector = flights[index], detectors[index]
        if fresh[index]:
            body, motion, world = flight["body"], odometry(flight), flight["task"]["world"]
            detect(
                configs[0],
                searches[0],
                detector,
                obstacles[spans[world] : spans[world + 1]],
                flight["steps"] * FRAME_PERIOD,
                body,
            )
            goal_counts[index] |= detector["sees"]
            for seen, point in ((detector["sees"], detector["target"]), (detector["alarm"], detector["phantom"])):
                if seen:  # relative to the vehicle, so it shares the odometry's error
                    add_detection(candidates[index], point[0] - body["x"] + motion.x, point[1] - body["y"] + motion.y)


class SearchSim(BatchSim):
    """With `hint_radius`, each search is given a last known position that is within that of the truth."""

    def __init__(
        self, config: Config, task_set: TaskSet, count: int, *arguments: Any, hint_radius: float = 0.0
    ) -> None:
        super().__init__(config, task_set, count, *arguments)
        self.searcher = Searcher(self.navigator or Navigator(config, 1, 1), task_set.extent)
        self._hint_radius = hint_radius
        self._detectors = np.zeros(count, DETECTOR)
        self._spans = np.cumsum([0] + [len(world.obstacles) for world in task_set.worlds])

    def _guide(self, navigator: Navigator, motions: Array, fresh: Array) -> Array:
        for index in np.flatnonzero(fresh & ~navigator.guides["mapping"]):
            self._begin(int(index), navigator.guides[index])
        searcher, obstacles = self.searcher, self.task_set.scene.obstacles
        _look(
            navigator.record,
            searcher.record,
            self.flights,
            self._detectors,
            searcher.candidates,
            obstacles,
            self._spans,
            fresh,
            self.goal_counts,
        )
        searcher.update(self.scans, motions, fresh)
        return searcher.states["outcome"]

    def _begin(self, index: int, guide: Any) -> None:
        task = self.flights[index]["task"]
        mission, rng = task["mission"], np.random.default_rng(task["seed"])
        self._detectors[index] = (rng.integers(2**63), (mission["goal_x"], mission["goal_y"]), False, False, (0, 0))
        hint = self.config.search.last_known
        if self._hint_radius:
            distance, bearing = self._hint_radius * math.sqrt(rng.random()), rng.uniform(0, 2 * math.pi)
            x, y = guide["goal"] + distance * np.array([math.cos(bearing), math.sin(bearing)])
            hint = (x, y, self._hint_radius)
        # The pilot must not keep the goal that a flight to a known target would have been given.
        guide["active"], guide["goal"], self.flights[index]["waypoint"], self.goal_counts[index] = False, 0, 0, False
        self.searcher.begin(index, rectangle(guide["fence"]), (0.0, 0.0), task["time_limit"], hint)
