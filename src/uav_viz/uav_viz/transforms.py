"""The TF tree: odom, base_link, and each camera's link and optical frame."""

from __future__ import annotations

from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped

from uav_core import topics
from uav_core.config import Config
from uav_core.geometry import OPTICAL_AXES
from uav_core.kernel import Array
from uav_core.ros.messages import set_rotation, set_vector, stamped
from uav_core.state import State


def _transform(stamp: int, parent: str, child: str, position: Array, rotation: Array) -> Any:
    message = stamped(TransformStamped, stamp, parent)
    message.child_frame_id = child
    set_vector(message.transform.translation, position)
    set_rotation(message.transform.rotation, rotation)
    return message


def body_transform(state: State) -> Any:
    return _transform(state.stamp, topics.ODOM_FRAME, topics.BODY_FRAME, state.position, state.rotation)


def camera_transforms(config: Config, stamp: int) -> list[Any]:
    transforms = []
    for name, camera in config.cameras.fitted().items():
        link = topics.camera_frame(name)
        transforms.append(
            _transform(stamp, topics.BODY_FRAME, link, camera.position(), camera.rotation() @ OPTICAL_AXES.T)
        )
        transforms.append(_transform(stamp, link, topics.optical_frame(name), np.zeros(3), OPTICAL_AXES))
    return transforms
