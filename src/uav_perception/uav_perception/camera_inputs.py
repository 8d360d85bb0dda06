"""A camera's messages, read into shots."""

from __future__ import annotations

from typing import Any

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo

from uav_core.errors import UavnavError
from uav_core.ros.mountings import Mountings
from uav_core.ros.readers import depth_of
from uav_core.settings.cameras import FURTHEST_MOUNT, Camera
from uav_core.state import State
from uav_perception.depth import Shot
from uav_perception.lens import Lens

_AFTER_STAMP = 12  # bytes into a serialised message that starts with a header


class CameraInput:
    """`rectified` says that the topic's name marks its images as such."""

    def __init__(self, camera: Camera, mountings: Mountings, rectified: bool) -> None:
        self._camera, self._mountings, self._rectified = camera, mountings, rectified
        self.info = b""  # serialised. It comes with every image and hardly ever changes, so it is parsed only if it has
        self._lens: tuple[tuple[object, ...], Lens] | None = None  # with all that it was made from

    def shot(self, image: Any, state: State) -> Shot:
        depth, lens = depth_of(image), self._lens_for(image.header.frame_id)
        if depth.shape != lens.shape:
            raise UavnavError(f"its image is {image.width}x{image.height}, unlike its camera_info")
        return Shot(lens, depth, state)

    def _lens_for(self, frame: str) -> Lens:
        sources = (self.info[_AFTER_STAMP:], frame, self._mountings.version)
        if self._lens is None or self._lens[0] != sources:
            mount = self._mountings.of(frame)
            if mount is not None and not (abs(mount[2, 3]) < 0.75 and mount[:, 0] @ mount[:, 0] <= FURTHEST_MOUNT**2):
                raise UavnavError(f"by TF, {frame[:50]!r} is no optical frame on the vehicle, with z about level")
            info = deserialize_message(self.info, CameraInfo)
            self._lens = sources, Lens.from_info(info, self._camera.mount if mount is None else mount, self._rectified)
        return self._lens[1]
