"""Depth images as grey pictures. rviz2 has one fixed range for a display, which cannot suit metres and millimetres."""

from __future__ import annotations

import array
import contextlib
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from uav_core import topics
from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_core.ros import messages, readers
from uav_core.ros.node import StackNode

_WIDEST = 160  # pixels


def grey(depth: Array, reach: float) -> Array:
    """Black is near or no return, and white is `reach` metres or more."""
    step = -(-depth.shape[1] // _WIDEST)
    return (np.nan_to_num(readers.metres(depth[::step, ::step])).clip(0, reach) * (255 / reach)).astype(np.uint8)


class Previews:
    def __init__(self, node: StackNode) -> None:
        self._node, self._inputs = node, dict[str, Any]()
        self._outputs = {name: node.publisher(Image, topics.preview(name)) for name in node.config.cameras.active}
        node.every(0.5, self._attend)

    def _attend(self) -> None:
        """A camera is subscribed to only while its preview is."""
        for name, output in self._outputs.items():
            if output.get_subscription_count() and name not in self._inputs:
                self._inputs[name] = self._node.stream(Image, topics.image(name), partial(self._take_image, name))
            elif not output.get_subscription_count() and name in self._inputs:
                self._node.destroy_subscription(self._inputs.pop(name))

    def _take_image(self, name: str, image: Any) -> None:
        with contextlib.suppress(UavnavError):  # perception says what is wrong with it
            pixels = grey(readers.depth_of(image), self._node.config.perception.max_range)
            preview = messages.stamped(Image, readers.stamp_of(image), image.header.frame_id)
            (preview.height, preview.width), preview.encoding, preview.step = pixels.shape, "mono8", pixels.shape[1]
            preview.data = array.array("B", pixels.tobytes())
            self._outputs[name].publish(preview)
