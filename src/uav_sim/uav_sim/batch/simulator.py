"""Many simulated vehicles, each flown by the functions that the nodes run. The vehicles never meet."""

from __future__ import annotations

import math

import numpy as np

from uav_core.brake_check import check_brake
from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.motion import Motion
from uav_core.outcome import TIMEOUT
from uav_core.scan import BEARINGS, BINS, bins_of
from uav_core.struct import tuple_dtype
from uav_mission.navigators import Navigators
from uav_perception.space import make_spaces
from uav_perception.views import make_views
from uav_rl_policy.action import ActionScale
from uav_rl_policy.observation import INPUTS, KINDS, PilotMemory
from uav_sim.batch import commanding, guiding, moving, sensing
from uav_sim.batch.flight import KEEP, Flight
from uav_sim.batch.tasks import TaskSet
from uav_sim.dynamics import attitude
from uav_sim.sensors import lines_will_do, mounts_of, sectors_will_do

SECTORS_ALONE, LINES, IMAGES = range(3)


def sensing_for(config: Config, task_set: TaskSet, observation: str) -> int:
    """The quickest way that gives what the nodes would see. Each is many times quicker than the next."""
    if config.sim.render or not lines_will_do(config, task_set.worlds, task_set.tasks["mission"]):
        return IMAGES
    needs_scans = config.sim.brake or config.mission.use_map or observation in ("pilot", "runs")
    return LINES if needs_scans or not sectors_will_do(config) else SECTORS_ALONE


class BatchSim:
    """`count` vehicles on one set of tasks. A vehicle whose flight has ended waits until it is reset.

    After each call, `observations` and `outcomes` hold the result, in arrays that are reused.
    """

    def __init__(self, config: Config, task_set: TaskSet, count: int, observation: str, scale: ActionScale) -> None:
        self.config, self.record, self.task_set, self.scale = config, config.record(), task_set, scale
        if config.sim.brake:
            check_brake(config)
        self.tasks, self.sensing = task_set.tasks, sensing_for(config, task_set, observation)
        self.flights = Flight.zeros(count)
        self.flights["outcome"], self.flights["reset_task"] = TIMEOUT, KEEP
        self.observations = np.zeros((count, len(INPUTS[observation])), np.float32)
        self.stepped = np.zeros(count, bool)  # the vehicles that the last call moved or started
        self.goal_counts = np.ones(count, bool)
        self._kind, self._blind = KINDS.index(observation), np.zeros(count, bool)
        self._view = (math.cos(config.cameras.half_view), math.sin(config.cameras.half_view))
        self.navigators: Navigators | None = None
        if self.sensing == SECTORS_ALONE:
            return
        self._mounts = mounts_of(config)
        line = int(self._mounts["width"].max()) * (self.sensing == LINES)
        self.spaces = make_spaces(config, count, config.mission.use_map, line)
        self._views, self._cameras = (
            make_views(count=len(self._mounts), pixels=line),
            sensing.Cameras(config, self.spaces),
        )
        self.scans, self._memories = np.zeros((count, BINS), np.float32), PilotMemory.zeros(count)
        self._motions, self._fresh = np.zeros(count, tuple_dtype(Motion)), np.zeros(count, bool)
        if config.mission.use_map or config.sim.brake:
            self.navigators = Navigators(config, self.spaces)

    @property
    def reset_tasks(self) -> Array:
        """Set a vehicle's to a task's index, or to DRAW, to start it at the next call."""
        return self.flights["reset_task"]

    @property
    def outcomes(self) -> Array:
        return self.flights["outcome"]

    def step(self, actions: Array) -> None:
        """Fly one frame period on float32 `actions`; vehicles that are due a reset start afresh instead."""
        if self.config.sim.brake:
            commanding.command(self.record, self.flights, actions, self.scale, self._blind, self.spaces)
        else:
            commanding.command_unbraked(self.record, self.flights, actions, self.scale, self._blind)
        self._advance(True)

    def restart(self) -> None:
        """Start the vehicles that are due a reset, and leave the rest as they are."""
        self._advance(False)

    def scan_of(self, index: int) -> Array:
        """A vehicle's scan. Where sectors alone are sensed, it holds their nearest points."""
        if self.sensing != SECTORS_ALONE:
            return self.scans[index]
        scan = np.where(np.abs(BEARINGS) < self.config.cameras.half_view, np.inf, np.nan).astype(np.float32)
        distances, cos, sin = self.flights[index].sectors.T
        hit = np.isfinite(distances)
        scan[bins_of(np.arctan2(sin[hit], cos[hit]))] = distances[hit]
        return scan

    def close(self) -> None:
        """Give back whatever the batch holds outside this process."""

    def _advance(self, advancing: bool) -> None:
        self._move(advancing)
        record, flights, scene = self.record, self.flights, self.task_set.scene
        if self.sensing == SECTORS_ALONE:
            sensing.observe_sectors_alone(
                record, scene, flights, self._view, self._kind, self.stepped, self.observations
            )
            return
        fresh, verdicts = self._fresh, np.zeros(len(flights), np.int64)
        guiding.begin_frame(flights, self.spaces.summaries, self._memories, self.stepped, self._motions, fresh)
        if self.navigators:
            guiding.exchange(flights, self.navigators.states, fresh)
        if self.sensing == LINES:
            keep = self.navigators is not None
            sensing.sense_lines(record, scene, flights, self._mounts, self._views, self.spaces, keep, fresh, self.scans)
        else:
            for index in np.flatnonzero(fresh).tolist():
                flight = flights[index]
                problems = self._cameras.perceive(index, flight, *self._shoot(flight), self.scans[index])
                self._blind[index] = bool(problems)
        if self.navigators:
            verdicts[:] = self._navigate(self.navigators, self._motions, fresh)
        guiding.observe_all(record, flights, self._kind, self._memories, self.scans, verdicts, fresh, self.observations)

    def _move(self, advancing: bool) -> None:
        scene, level = self.task_set.scene, self.sensing != IMAGES
        moving.move(self.record, scene, self.flights, self.tasks, self.goal_counts, level, advancing, self.stepped)

    def _shoot(self, flight: Flight) -> tuple[list[Array], Array]:
        """A depth image from each camera, and the attitude at which they were taken."""
        return self._cameras.render(self.task_set.scene, flight), attitude(flight.body)

    def _navigate(self, navigators: Navigators, motions: Array, fresh: Array) -> Array:
        """Update the waypoints, and return each mission's own view of its outcome."""
        navigators.update(motions, fresh)
        return navigators.states["outcome"]
