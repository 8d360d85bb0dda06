"""Many simulated vehicles, each flown by the functions that the nodes run."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.outcome import TIMEOUT
from uav_core.scan import BINS, bins_of
from uav_fusion.brake import BRAKE
from uav_mission.navigator import Navigator
from uav_rl_policy.action import ActionScale
from uav_rl_policy.observation import INPUTS, SIGHT
from uav_sim.batch import scanning, stepping
from uav_sim.batch.flight import FLIGHT, KEEP
from uav_sim.batch.tasks import TaskSet
from uav_sim.sensors import blank_scan, camera_table


def needs_scans(config: Config, observation: str) -> bool:
    """Otherwise the sectors alone are sensed, which is many times quicker."""
    return config.sim.brake or config.mission.use_map or observation == "pilot"


class BatchSim:
    """`count` vehicles on one set of tasks. A vehicle whose flight has ended waits until it is reset.

    After each call, `observations` and `outcomes` hold the result, in arrays that are reused.
    """

    def __init__(self, config: Config, task_set: TaskSet, count: int, observation: str, scale: ActionScale) -> None:
        self.config, self.task_set, self.observation, self.scale = config, task_set, observation, scale
        self.tasks = task_set.tasks
        self.flights = np.zeros(count, FLIGHT)
        self.flights["outcome"], self.flights["reset_task"] = TIMEOUT, KEEP
        self.observations = np.zeros((count, len(INPUTS[observation])), np.float32)
        self.outcomes = np.zeros(count, np.int64)
        self.stepped = np.zeros(count, bool)  # the vehicles that the last call moved or started
        self.goal_counts = np.ones(count, bool)
        self.record = config.record()
        self._view = (math.cos(config.cameras.half_view), math.sin(config.cameras.half_view))
        self._brakes = np.zeros(count * config.sim.brake, BRAKE)
        self._sights = np.zeros(count * (observation == "pilot"), SIGHT)
        self._scanning = needs_scans(config, observation)
        self.scans = np.zeros((count * self._scanning, BINS), np.float32)
        self._optics = (camera_table(config), np.zeros(int(camera_table(config)[:, 5].max())), blank_scan(config))
        self.navigator = Navigator(config, count, task_set.extent) if config.mission.use_map else None
        self._motions, self._fresh = np.zeros((count, 7)), np.zeros(count, bool)

    @property
    def reset_tasks(self) -> Array:
        """Set a vehicle's to a task's index, or to DRAW, to start it at the next call."""
        return self.flights["reset_task"]

    def step(self, actions: Array) -> None:
        """Fly one frame period on float32 `actions`; vehicles that are due a reset start afresh instead."""
        stepping.command(self.record, self.flights, actions, self.scale)
        if self.config.sim.brake:
            scanning.apply_brakes(self.record, self.task_set.scene.grids, self.flights, self._brakes, self.scans)
        self._advance(True)

    def restart(self) -> None:
        """Start the vehicles that are due a reset, and leave the rest as they are."""
        self._advance(False)

    def scan_of(self, index: int) -> Array:
        """A vehicle's scan. Where sectors alone are sensed, it holds their nearest points."""
        if self._scanning:
            return self.scans[index]
        scan, (distances, cos, sin) = self._optics[2].copy(), self.flights[index]["sectors"].T
        hit = np.isfinite(distances)
        scan[bins_of(np.arctan2(sin[hit], cos[hit]))] = distances[hit]
        return scan

    def close(self) -> None:
        """Give back whatever the batch holds outside this process."""

    def _advance(self, advancing: bool) -> None:
        self._move(advancing)
        self._sense()
        record, flights, grids = self.record, self.flights, self.task_set.scene.grids
        if self.navigator:
            scanning.brief_guides(grids, flights, self.navigator.guides, self.stepped, self._motions, self._fresh)
            verdicts = np.ascontiguousarray(self._guide(self.navigator, self._motions, self._fresh))
            scanning.heed_guides(flights, self.navigator.guides, verdicts, self._fresh)
        paper = self.observation == "paper"
        stepping.observe(record, flights, paper, self.stepped, self.observations, self.outcomes)
        if self.observation == "pilot":
            scanning.look_round(record, grids, flights, self._sights, self.scans, self.stepped, self.observations)

    def _move(self, advancing: bool) -> None:
        stepping.move(
            self.record, self.task_set.scene, self.flights, self.tasks, self.goal_counts, advancing, self.stepped
        )

    def _sense(self) -> None:
        if self._scanning:
            scanning.scan(self.record, self.task_set.scene, self.flights, *self._optics, self.stepped, self.scans)
        else:
            stepping.sense(self.record, self.task_set.scene, self.flights, self._view, self.stepped)

    def _guide(self, navigator: Navigator, motions: Array, fresh: Array) -> Array:
        """Update the waypoints, and return each mission's own view of its outcome."""
        navigator.update(self.scans, motions, fresh)
        return navigator.guides["outcome"]
