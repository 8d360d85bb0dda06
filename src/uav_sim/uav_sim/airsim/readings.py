"""The calls that read the vehicle's state and sensors."""

from __future__ import annotations

import asyncio
import dataclasses
import fnmatch
import json
import math
import time
from typing import Any

import numpy as np

from airsim_bridge import ned
from airsim_bridge.protocol import DEPTH_PLANAR, Struct
from airsim_bridge.settings import make_settings
from uav_core.geometry import OPTICAL_AXES
from uav_core.kernel import Array
from uav_core.motion import point_of
from uav_core.settings.cameras import Camera
from uav_sim.airsim.calls import ANNOTATION, EXTERNAL, VEHICLE, Calls, Thrown, call
from uav_sim.airsim.simulation import Simulation
from uav_sim.airsim.vehicle import GROUND
from uav_sim.stereo import spoil

TARGET = "Target"  # the name of the object at the mission's goal
_DEPTH_PERSPECTIVE, _MOST_IMAGES = 2, 16
_RENDER_TICK = 0.03  # s for which AirSim 1.6 shows has_collided
_BUILT_IN = dict.fromkeys(("", "0", "fpv", "front_center"), Camera(width=256, height=144, fov=90.0))


class ReadingCalls(Calls):
    def __init__(self, simulation: Simulation) -> None:
        super().__init__(simulation)
        self._cameras = _BUILT_IN | {
            camera.airsim_name: camera for camera in simulation.config.cameras.fitted().values()
        }
        self._settings = make_settings(*simulation.fleet, clock_speed=simulation.quirks.clock_speed)
        self._hit_read = -math.inf
        self._filters: dict[str, str] = {}

    @call("ping")
    def ping(self) -> bool:
        return True

    @call("getServerVersion")
    @call("getMinRequiredClientVersion")
    def version(self) -> int:
        return self.dialect.version

    @call("getSettingsString")
    def settings(self) -> str:
        return json.dumps(self._settings, indent=2)

    @call("listVehicles")
    def vehicles(self) -> list[str]:
        return list(self._settings["Vehicles"])

    @call("simGetVehiclePose", VEHICLE, result="Pose")
    def pose(self) -> Struct:
        return ned.write_pose(self.vehicle.position - self.sim.origin, self.vehicle.rotation)

    @call("simGetGroundTruthKinematics", VEHICLE, result="KinematicsState")
    def kinematics(self) -> Struct:
        body = self.vehicle.body
        return {
            **self.pose(),
            "linear_velocity": ned.write_vector(self.vehicle.velocity),
            "angular_velocity": ned.write_vector((body.roll_rate, body.pitch_rate, body.yaw_rate), ned.BODY),
            "linear_acceleration": ned.write_vector((body.ax, body.ay, 0.0)),
        }

    @call("getMultirotorState", VEHICLE, result="MultirotorState")
    def state(self) -> Struct:
        return {
            "collision": {"object_id": -1},  # AirSim never fills it in
            "kinematics_estimated": self.kinematics(),
            "gps_location": ned.write_geo_point(self.vehicle.position - self.sim.origin),
            "timestamp": self.sim.stamp(self.sim.t),
            "landed_state": not self.vehicle.landed,
            "ready": True,
            "can_arm": True,
        }

    @call("simGetCollisionInfo", VEHICLE, result="CollisionInfo")
    def collision(self) -> Struct:
        hit, read = self.vehicle.hit, self._hit_read
        self._hit_read, place = hit.t, ned.write_vector(hit.position - self.sim.origin)
        return {
            "has_collided": hit.t != read if self.dialect.modern else self.sim.t - hit.t < _RENDER_TICK,
            "time_stamp": self.sim.stamp(hit.t),
            "normal": ned.write_vector((0, 0, hit.name == GROUND)),
            **{"impact_point": place, "position": place, "object_name": hit.name, "object_id": -1},
        }

    def _camera(self, name: str) -> Camera:
        if name not in self._cameras:
            raise Thrown(f"there is no camera '{name[:100]}'")
        return self._cameras[name]

    def _camera_pose(self, camera: Camera) -> Struct:
        rotation = self.vehicle.rotation
        position = self.vehicle.position - self.sim.origin + rotation @ camera.position()
        return ned.write_pose(position, rotation @ camera.rotation() @ OPTICAL_AXES.T)

    @call("simGetCameraInfo", str, VEHICLE, EXTERNAL, result="CameraInfo")
    def camera_info(self, name: str) -> Struct:
        camera = self._camera(name)
        scale = 1 / math.tan(math.radians(camera.fov) / 2)
        matrix = [
            [0.0, scale, 0.0, 0.0],
            [0.0, 0.0, -scale * camera.width / camera.height, 0.0],
            [0.0, 0.0, 0.0, 10.0],
            [-1.0, 0.0, 0.0, 0.0],
        ]
        return {"pose": self._camera_pose(camera), "fov": camera.fov, "proj_mat": {"matrix": matrix}}

    @call("simSetCameraFov", str, float, VEHICLE, EXTERNAL)
    def set_fov(self, name: str, degrees: float) -> None:
        if not 0 < degrees < 180:
            raise Thrown("a field of view must be between 0 and 180 degrees")
        self._cameras[name] = dataclasses.replace(self._camera(name), fov=float(degrees))

    @call("simGetImages", ["ImageRequest"], VEHICLE, EXTERNAL, result=["ImageResponse"])
    def images(self, requests: list[Struct]) -> Any:
        if len(requests) > _MOST_IMAGES:
            raise Thrown(f"at most {_MOST_IMAGES} images in one call")
        cameras, rate = [self._camera(request["camera_name"]) for request in requests], self.sim.quirks.render_rate

        async def at_next_render() -> list[Struct]:
            await asyncio.sleep((1 - time.monotonic() * rate % 1) / rate)
            self.sim.catch_up()
            return list(map(self._image, cameras, requests))

        return asyncio.ensure_future(at_next_render()) if rate else list(map(self._image, cameras, requests))

    def _image(self, camera: Camera, request: Struct) -> Struct:
        """Only float depth is rendered. Any other request fails as a capture does, with an empty image."""
        pose = self._camera_pose(camera)
        reply = {
            **request,
            "camera_position": pose["position"],
            "camera_orientation": pose["orientation"],
            "time_stamp": self.sim.stamp(self.sim.t),
        }
        served = request["pixels_as_float"] and request["image_type"] in (DEPTH_PLANAR, _DEPTH_PERSPECTIVE)
        if not served or self.sim.rng.random() < self.sim.quirks.empty_images:
            return reply
        depth = self.sim.depth(camera)
        spoil(self.sim.config.sim, camera, depth, self.vehicle.position, self.vehicle.rotation, self.sim.rng)
        if request["image_type"] == _DEPTH_PERSPECTIVE:
            depth *= _ray_lengths(camera)
        return {**reply, "image_data_float": depth.astype(np.float16), "width": camera.width, "height": camera.height}

    @call("simAddDetectionFilterMeshName", str, int, str, VEHICLE, EXTERNAL, ANNOTATION)
    def add_filter(self, camera: str, _image_type: int, pattern: str) -> None:
        self._camera(camera)
        if fnmatch.fnmatchcase(TARGET, pattern[:100]):
            self._filters[camera] = pattern

    @call("simClearDetectionMeshNames", str, int, VEHICLE, EXTERNAL, ANNOTATION)
    def clear_filters(self, camera: str, _image_type: int) -> None:
        self._filters.pop(camera, None)

    @call("simSetDetectionFilterRadius", str, int, float, VEHICLE, EXTERNAL, ANNOTATION)
    def set_radius(self, *_ignored: Any) -> None:
        """The detector's range is the server's own `search.range`."""

    @call("simGetDetections", str, int, VEHICLE, EXTERNAL, ANNOTATION, result=["DetectionInfo"])
    def detections(self, camera: str, _image_type: int) -> list[Struct]:
        """The detector covers the whole view, so only the first camera that has a filter reports."""
        if camera != next(iter(self._filters), None):
            return []
        detector = self.sim.detector()
        seen = {TARGET: detector.target} if detector.sees else {}
        seen |= {f"{TARGET}_2": detector.phantom} if detector.alarm else {}
        offsets = {name: np.nan_to_num(point_of(point) - self.sim.origin) for name, point in seen.items()}
        return [{"name": name, "geo_point": ned.write_geo_point(offset)} for name, offset in offsets.items()]


def _ray_lengths(camera: Camera) -> Array:
    fx, fy, cx, cy = camera.intrinsics()
    return np.sqrt(
        1 + ((np.arange(camera.width) - cx) / fx) ** 2 + ((np.arange(camera.height)[:, None] - cy) / fy) ** 2
    )
