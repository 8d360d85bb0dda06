"""The fast simulator's task, flown on a live AirSim: its physics, its cameras and its collisions."""

from __future__ import annotations

import dataclasses
import sys
from typing import Any

from airsim_bridge.client import at_address
from uav_core.config import FRAME_PERIOD, Config
from uav_core.errors import UavnavError
from uav_core.geometry import euler_from_matrix
from uav_core.kernel import Array
from uav_core.motion import command_from, point_of
from uav_core.outcome import COLLISION, FLYING
from uav_core.state import State
from uav_sim.batch.flight import KEEP, Flight
from uav_sim.batch.moving import waypoint_distance
from uav_sim.batch.referee import judge_one
from uav_sim.batch.simulator import BatchSim
from uav_sim.batch.tasks import TaskSet
from uav_sim.scene import build_scene
from uav_training.airsim_scene import AirsimScene


class AirsimEpisode(BatchSim):
    """A batch of one."""

    def __init__(self, config: Config, task_set: TaskSet, count: int, *arguments: Any, address: str) -> None:
        if any(len(world.surfaces.solids) for world in task_set.worlds):
            raise UavnavError("only boxes and cylinders can be placed in AirSim, and this world has other geometry")
        self._stage = AirsimScene(at_address(config, address))
        config = self._stage.config  # with the server's cameras
        if not self._stage.furnishable and len(task_set.scene.obstacles):
            print("AirSim has no Cube and Cylinder assets, so only its own obstacles count", file=sys.stderr)
            worlds = [dataclasses.replace(world, obstacles=world.obstacles[:0]) for world in task_set.worlds]
            task_set = TaskSet(worlds, build_scene(worlds), task_set.tasks)
        super().__init__(config.changed({"sim.render": True}), task_set, 1, *arguments)
        self._world = -1

    def _move(self, advancing: bool) -> None:
        flight, stage = self.flights[0], self._stage
        if flight.reset_task != KEEP:
            super()._move(False)
            if self._world != flight.task.world:
                self._world = int(flight.task.world)
                stage.furnish(self.task_set.worlds[self._world].obstacles)
            stage.move_patrols(0.0)
            self._take(stage.place(point_of(flight.body), flight.body.yaw))
            return
        self.stepped[0] = advancing and flight.outcome == FLYING
        if self.stepped[0]:
            before, left = point_of(flight.body), waypoint_distance(flight)
            self._take(stage.fly(command_from(flight.fusion.sent), FRAME_PERIOD))
            flight.gained, flight.steps = left - waypoint_distance(flight), flight.steps + 1
            t = flight.steps * FRAME_PERIOD
            verdict = judge_one(self.record, self.task_set.scene, flight.task, before, point_of(flight.body), t)
            flight.outcome = COLLISION if stage.layer.collision else verdict
            stage.move_patrols(t)

    def _take(self, state: State) -> None:
        body = self.flights[0].body
        (body.x, body.y, body.z), (body.vx, body.vy, body.vz) = state.position, state.velocity
        (body.roll, body.pitch, body.yaw), body.yaw_rate = euler_from_matrix(state.rotation), state.spin[2]

    def _shoot(self, flight: Flight) -> tuple[list[Array], Array]:
        state, images = self._stage.client.capture()
        return list(images.values()), state.rotation

    def close(self) -> None:
        self._stage.close()
