"""Where the depth cameras sit and what they see."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from uav_core.errors import UavnavError
from uav_core.geometry import OPTICAL_AXES, matrix_from_euler
from uav_core.kernel import Array
from uav_core.settings.setting import setting

CAMERA_NAMES = ("left", "front", "right")
AHEAD = 10.0  # degrees to each side of the nose that some camera must see
FURTHEST_MOUNT = 3.0  # m from the centre, by the ranges of x, y and z


@dataclass(frozen=True)
class Camera:
    airsim_name: str = setting("depth_center", "The camera's name in AirSim's settings.json")
    x: float = setting(0.5, "Position ahead of the centre (m)", -2, 2)
    y: float = setting(0.0, "Position left of the centre (m)", -2, 2)
    z: float = setting(0.0, "Position above the centre (m)", -1, 1)
    roll: float = setting(0.0, "Roll about the view axis (degrees, right side down)", -180, 180)
    pitch: float = setting(0.0, "Pitch (degrees, positive looks down)", -45, 45)
    yaw: float = setting(0.0, "Yaw (degrees, positive looks left)", -180, 180)
    width: int = setting(128, "Simulated image width (pixels); perception reads camera_info", 16, 2048)
    height: int = setting(72, "Simulated image height (pixels)", 8, 2048)
    fov: float = setting(70.0, "Simulated horizontal field of view (degrees)", 20, 150)

    def position(self) -> Array:
        return np.array([self.x, self.y, self.z])

    def rotation(self) -> Array:
        """From the optical frame (right, down, forward) to `base_link`."""
        return matrix_from_euler(*np.radians([self.roll, self.pitch, self.yaw])) @ OPTICAL_AXES

    @cached_property
    def mount(self) -> Array:
        """[3, 4]: the position and the optical frame's axes, in `base_link`."""
        return np.column_stack((self.position(), self.rotation()))

    def intrinsics(self) -> tuple[float, float, float, float]:
        """fx, fy, cx, cy in pixels, of the simulated camera."""
        focal = self.width / (2 * math.tan(math.radians(self.fov) / 2))
        return focal, focal, (self.width - 1) / 2, (self.height - 1) / 2


@dataclass(frozen=True)
class Cameras:
    active: tuple[str, ...] = setting(CAMERA_NAMES, "The cameras that are fitted", choices=CAMERA_NAMES)
    left: Camera = field(default=Camera(airsim_name="depth_left", yaw=70.0))
    front: Camera = field(default=Camera())
    right: Camera = field(default=Camera(airsim_name="depth_right", yaw=-70.0))

    def __post_init__(self) -> None:
        if not self.active or len(set(self.active)) < len(self.active):
            raise UavnavError("cameras.active must name one to three different cameras")

    def fitted(self) -> dict[str, Camera]:
        return {name: getattr(self, name) for name in self.active}

    @property
    def apex(self) -> float:
        """How far ahead of the centre the field of view starts (m)."""
        return max(camera.x for camera in self.fitted().values())

    @property
    def outreach(self) -> float:
        """How far from the centre the furthest camera sits (m)."""
        return max(math.hypot(camera.x, camera.y, camera.z) for camera in self.fitted().values())

    @property
    def half_view(self) -> float:
        """The widest bearing that is in view on both sides (rad)."""
        cameras = self.fitted().values()
        left, right = max(c.fov / 2 + c.yaw for c in cameras), max(c.fov / 2 - c.yaw for c in cameras)
        return math.radians(min(left, right, 180))

    @property
    def narrow(self) -> bool:
        """Whether the vehicle's flanks are out of view, so that it must turn and look before it moves off."""
        return self.half_view < math.radians(80)

    @property
    def pixel_angle(self) -> float:
        """The widest pixel (rad)."""
        return max(1 / camera.intrinsics()[0] for camera in self.fitted().values())
