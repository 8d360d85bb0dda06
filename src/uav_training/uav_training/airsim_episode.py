"""The fast simulator's task, flown on a live AirSim: its physics, its cameras and its collisions."""

from __future__ import annotations

import dataclasses
import sys
from typing import Any

import numpy as np

from airsim_bridge.client import at_address
from uav_core.config import FRAME_PERIOD, Config
from uav_core.jit import compiled
from uav_core.kernel import Array
from uav_core.outcome import COLLISION, FLYING
from uav_core.scan import BINS, nearest_in_sectors
from uav_core.state import State
from uav_perception.depth import View, level_scan
from uav_perception.lens import Lens
from uav_sim.batch.flight import KEEP
from uav_sim.batch.simulator import BatchSim
from uav_sim.batch.stepping import judge, waypoint_distance
from uav_sim.batch.tasks import TaskSet
from uav_sim.scene import Scene, build_scene
from uav_training.airsim_scene import AirsimScene


@compiled
def _judge(configs: Array, scene: Scene, flights: Array, x: float, y: float) -> None:
    judge(configs[0], scene, flights[0], x, y, True)


class AirsimEpisode(BatchSim):
    """A batch of one."""

    def __init__(self, config: Config, task_set: TaskSet, count: int, *arguments: Any, address: str) -> None:
        self._stage = AirsimScene(at_address(config, address))
        self._stage.client.check_cameras()
        if not self._stage.furnishable and len(task_set.scene.obstacles):
            print("AirSim has no Cube and Cylinder assets, so only its own obstacles count", file=sys.stderr)
            worlds = [dataclasses.replace(world, obstacles=world.obstacles[:0]) for world in task_set.worlds]
            task_set = TaskSet(worlds, build_scene(worlds, 1.0), task_set.tasks)
        super().__init__(config, task_set, 1, *arguments)
        self.scans = np.zeros((1, BINS), np.float32)
        self._lenses = {name: Lens(c, c.width, c.height, c.intrinsics()) for name, c in config.cameras.fitted().items()}
        self._world = -1

    def _move(self, advancing: bool) -> None:
        flight, stage = self.flights[0], self._stage
        body = flight["body"]
        if flight["reset_task"] != KEEP:
            super()._move(False)
            if self._world != flight["task"]["world"]:
                self._world = int(flight["task"]["world"])
                stage.furnish(self.task_set.worlds[self._world].obstacles)
            stage.move_patrols(0.0)
            self._take(stage.place(body["x"], body["y"], body["yaw"]))
            return
        self.stepped[0] = advancing and flight["outcome"] == FLYING
        if self.stepped[0]:
            x, y, before = body["x"], body["y"], waypoint_distance(flight)
            self._take(stage.fly(tuple(flight["commands"][2].tolist()), FRAME_PERIOD))
            flight["gained"] = before - waypoint_distance(flight)
            _judge(self.record, self.task_set.scene, self.flights, x, y)
            stage.move_patrols(flight["steps"] * FRAME_PERIOD)
            if stage.pilot.collision:
                flight["outcome"] = COLLISION

    def _take(self, state: State) -> None:
        for name, value in state.motion()._asdict().items():
            if name != "t":
                self.flights[0]["body"][name] = value

    def _sense(self) -> None:
        if self.stepped[0]:
            state, images = self._stage.client.capture()
            self.scans[0] = level_scan(
                self.config, [View(self._lenses[name], depth, state) for name, depth in images.items()], state
            )
            nearest_in_sectors(self.scans[0], self.flights[0]["sectors"])

    def close(self) -> None:
        self._stage.close()
