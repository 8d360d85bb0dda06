"""Publishing simulated depth images."""

from __future__ import annotations

from collections.abc import Mapping

from sensor_msgs.msg import CameraInfo, Image

from uav_core import topics
from uav_core.kernel import Array
from uav_core.ros import messages
from uav_core.ros.node import StackNode


class ImagePublisher:
    def __init__(self, node: StackNode) -> None:
        self._cameras = node.config.cameras.fitted()
        self._infos = {name: node.publisher(CameraInfo, topics.camera_info(name)) for name in self._cameras}
        self._images = {name: node.publisher(Image, topics.image(name)) for name in self._cameras}

    def publish(self, stamp: int, images: Mapping[str, Array]) -> None:
        """Every camera's info, and the images that there are."""
        for name, camera in self._cameras.items():
            self._infos[name].publish(messages.camera_info_message(stamp, name, camera))
        for name, depth in images.items():
            self._images[name].publish(messages.image_message(stamp, name, depth))
