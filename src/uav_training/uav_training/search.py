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
from uav_mission.search.leads import add_detection
from uav_mission.search.searcher import Searcher
from uav_sim.detector import DETECTOR, detect
from uav_training.course import Course
from uav_training.fleet import Fleet
from uav_training.flight import odometry


def allow_search_time(config: Config, course: Course) -> Course:
    areas = np.array([area_of(rectangle(world.bounds)) for world in course.worlds])
    course.tasks["time_limit"] = config.mission.time_limit or areas[course.tasks["world"]] / config.search.area_rate
    course.tasks["mission"]["shortest"] = math.nan  # no measure of a search
    return course


@compiled
def _look(
    configs: Array,
    searches: Array,
    flights: Array,
    detectors: Array,
    leads: Array,
    obstacles: Array,
    spans: Array,
    fresh: Array,
    seeking: Array,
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
            seeking[index] |= detector["sees"]
            for seen, point in ((detector["sees"], detector["target"]), (detector["alarm"], detector["phantom"])):
                if seen:  # relative to the vehicle, so it shares the odometry's error
                    add_detection(leads[index], point[0] - body["x"] + motion.x, point[1] - body["y"] + motion.y)


class SearchFleet(Fleet):
    """With `hint_radius`, each search is given a last known position that is within that of the truth."""

    def __init__(self, config: Config, course: Course, count: int, *arguments: Any, hint_radius: float = 0.0) -> None:
        super().__init__(config, course, count, *arguments)
        self.searcher = Searcher(self.navigator or Navigator(config, 1, 1), course.extent)
        self._hint_radius = hint_radius
        self._detectors = np.zeros(count, DETECTOR)
        self._spans = np.cumsum([0] + [len(world.obstacles) for world in course.worlds])

    def _guide(self, navigator: Navigator, motions: Array, fresh: Array) -> Array:
        for index in np.flatnonzero(fresh & ~navigator.guides["mapping"]):
            self._begin(int(index), navigator.guides[index])
        searcher, obstacles = self.searcher, self.course.scene.obstacles
        _look(
            navigator.record,
            searcher.record,
            self.flights,
            self._detectors,
            searcher.leads,
            obstacles,
            self._spans,
            fresh,
            self.seeking,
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
        guide["active"], guide["goal"], self.flights[index]["waypoint"], self.seeking[index] = False, 0, 0, False
        self.searcher.begin(index, rectangle(guide["fence"]), (0.0, 0.0), task["time_limit"], hint)
