"""A live AirSim used as a stage: obstacles put in place, and a vehicle flown one step at a time.

The world's origin is the vehicle's spawn point, which must be AirSim's own origin.
"""

from __future__ import annotations

import contextlib
import math
import time
import uuid
from collections.abc import Callable

import numpy as np

from airsim_bridge import ned
from airsim_bridge.backend import AirsimBackend
from airsim_bridge.cameras import find_cameras
from airsim_bridge.client import connect
from airsim_bridge.rpc import TIMEOUT, LinkError
from uav_control.layer import VehicleLayer
from uav_core.config import CONTROL_PERIOD, Config
from uav_core.errors import UavnavError
from uav_core.geometry import matrix_from_euler
from uav_core.kernel import Array
from uav_core.motion import STOP, Command, Point
from uav_core.state import NANOSECONDS, State
from uav_core.statuses import FLYING
from uav_sim.shapes import Obstacle, centre


class AirsimScene:
    """The simulator is paused between steps, so a step's length does not depend on how long thinking takes."""

    def __init__(self, config: Config) -> None:
        self.client = connect(config)
        self.config = self.client.config = config = config.changed(find_cameras(self.client))
        self._backend = AirsimBackend(self.client)
        self.layer = VehicleLayer(config, self._backend)
        assets = self.client.ask([str], "simListAssets") if self.client.dialect.modern else []
        self.furnishable = {"Cube", "Cylinder"} <= set(assets)  # spawning an asset that is absent crashes Unreal
        self._objects: list[tuple[str, Obstacle]] = []
        self._clock = 0  # ns: when the last step was due to end

    def furnish(self, obstacles: Array) -> None:
        """Replace the obstacles placed before. The assets are 1 m across, with their origin at their centre."""
        while self._objects:
            self.client.rpc.call("simDestroyObject", self._objects.pop()[0])
        for item in obstacles:
            name = f"uavnav_{uuid.uuid4().hex}_"  # Unreal crashes if the name of a destroyed object is used again
            size = (2 * item.half_x, 2 * item.half_y) if item.half_x else (2 * item.radius,) * 2
            scale = self.client.encoded("Vector3r", ned.write_vector((*size, item.top - item.bottom), np.eye(3)))
            asset = "Cube" if item.half_x else "Cylinder"
            self._objects.append(
                (
                    self.client.ask(str, "simSpawnObject", name, asset, self._pose(item, 0.0), scale, False, False),
                    item,
                )
            )

    def _pose(self, item: Obstacle, t: float) -> object:
        rotation = matrix_from_euler(0.0, 0.0, math.atan2(item.sin, item.cos))
        return self.client.encoded("Pose", ned.write_pose((*centre(item, t), (item.bottom + item.top) / 2), rotation))

    def move_patrols(self, t: float) -> None:
        for name, item in self._objects:
            if item.patrol_rate:
                self.client.rpc.call("simSetObjectPose", name, self._pose(item, t), True)

    def place(self, point: Point, yaw: float) -> State:
        """Put the vehicle there, at rest. It stops first, since a new pose keeps the velocity."""
        pose = self.client.encoded("Pose", ned.write_pose(point, matrix_from_euler(0.0, 0.0, yaw)))
        for _ in range(2):
            self.client.rpc.call("simSetVehiclePose", pose, True, self.client.vehicle)
            self.layer = VehicleLayer(self.config, self._backend)
            self.layer.take_off()  # which keeps the height, and takes what was hit so far as its baseline
            self._clock = self.client.read().state.stamp
            for _ in range(200):
                state = self.fly(STOP, CONTROL_PERIOD)
                if self.layer.phase == FLYING and np.linalg.norm(state.velocity) + abs(state.spin[2]) < 0.05:
                    break
        return state

    def fly(self, command: Command, seconds: float) -> State:
        """Track a command through the bridge's own velocity loop."""
        return self.run(
            lambda: self.layer.step(self._backend.read(), command), round(seconds / CONTROL_PERIOD), CONTROL_PERIOD
        )

    def run(self, send: Callable[[], object], times: int, period: float) -> State:
        """Call `send` every `period` of simulated time."""
        client, lockstep = self.client, self.config.airsim.lockstep
        if not lockstep:
            client.rpc.call("simPause", False)
        for _ in range(times):
            send()
            self._clock += round(period * NANOSECONDS)
            deadline = time.monotonic() + TIMEOUT + 20 * period
            while not lockstep and client.read().state.stamp < self._clock - 2e6:
                if time.monotonic() > deadline:
                    raise LinkError("AirSim's clock has stopped; for a server in lockstep, set airsim.lockstep=true")
                time.sleep(0.001)
        if not lockstep:
            client.rpc.call("simPause", True)
        self.layer.check_collision()
        state = client.read().state
        self._clock = max(self._clock, state.stamp - round(period * NANOSECONDS / 2))
        return state

    def close(self) -> None:
        with contextlib.suppress(UavnavError):
            self.fly(STOP, 2.0)
            self.furnish(np.zeros(0))
            self.client.rpc.call("simPause", False)
        self.client.close()
