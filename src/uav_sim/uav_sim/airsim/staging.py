"""The calls that arrange the scene: reset, pause, poses and objects."""

from __future__ import annotations

import asyncio
import math
from typing import Any

from airsim_bridge import ned
from airsim_bridge.protocol import Struct
from uav_core.geometry import clip, euler_from_matrix
from uav_core.motion import Point
from uav_sim.airsim.calls import BLUEPRINT, VEHICLE, Calls, Thrown, call
from uav_sim.airsim.simulation import Simulation
from uav_sim.shapes import box, cylinder

ASSETS = ("Cube", "Cylinder")  # each 1 m across at scale 1, with its origin at its centre
_MOST_OBJECTS = 10_000


class StagingCalls(Calls):
    def __init__(self, simulation: Simulation) -> None:
        super().__init__(simulation)
        self._spawned: dict[str, tuple[str, Struct]] = {}

    @call("reset")
    def reset(self) -> None:
        self.vehicle.reset(self.sim.t)

    @call("simPause", bool)
    def pause(self, paused: bool) -> None:
        self.sim.paused = paused

    @call("simIsPaused")
    def is_paused(self) -> bool:
        return self.sim.paused

    @call("simContinueForTime", float)
    def continue_for(self, seconds: float) -> Any:
        """It counts wall time, as AirSim does."""

        async def then_pause() -> None:
            await asyncio.sleep(clip(seconds, 0.0, 3600.0))
            self.sim.catch_up()
            self.sim.paused = True

        self.sim.paused = False
        return asyncio.ensure_future(then_pause())

    @call("simSetVehiclePose", "Pose", bool, VEHICLE)
    def set_pose(self, pose: Struct, _ignore_collision: bool) -> None:
        x, y, z, yaw = self._placed(pose)
        self.vehicle.place(Point(x, y, max(z, 0.0) if self.sim.world.ground else z), yaw)

    def _placed(self, pose: Struct) -> tuple[float, float, float, float]:
        x, y, z = (self.sim.origin + ned.read_vector(pose["position"])).tolist()
        yaw = euler_from_matrix(ned.read_rotation(pose["orientation"]))[2]
        if not math.hypot(x, y, z, yaw) < 1e8:
            raise Thrown("the pose is not finite, or is absurdly far")
        return x, y, z, yaw

    @call("simListAssets", modern=True)
    def assets(self) -> tuple[str, ...]:
        return ASSETS

    @call("simSpawnObject", str, str, "Pose", "Vector3r", bool, BLUEPRINT)
    def spawn(self, name: str, asset: str, pose: Struct, scale: Struct, _physics: bool) -> str:
        if asset not in ASSETS or len(self._spawned) >= _MOST_OBJECTS or len(name) > 200:
            raise Thrown(f"the assets are {' and '.join(ASSETS)}, and at most {_MOST_OBJECTS} can be spawned")
        if not all(0 < size < 1e6 for size in scale.values()):
            raise Thrown("the scale must be above zero")
        self._placed(pose)
        while any(name in other for other in self._spawned):  # AirSim renames on a partial match too
            name += str(len(self._spawned))
        self._spawned[name] = (asset, scale)
        self.move_object(name, pose, True)
        return name

    @call("simSetObjectPose", str, "Pose", bool)
    def move_object(self, name: str, pose: Struct, _teleport: bool) -> bool:
        if name not in self._spawned:
            return False
        (asset, scale), (x, y, z, yaw) = self._spawned[name], self._placed(pose)
        width, depth, height = scale["x_val"], scale["y_val"], scale["z_val"]
        upright = (height, z - height / 2)
        self.sim.objects[name] = (
            box(x, y, width, depth, yaw, *upright) if asset == "Cube" else cylinder(x, y, width / 2, *upright)
        )
        self.sim.objects_changed()
        return True

    @call("simDestroyObject", str)
    def destroy(self, name: str) -> bool:
        if self._spawned.pop(name, None) is None:
            return False
        del self.sim.objects[name]
        self.sim.objects_changed()
        return True
