"""Where sensors sit on the vehicle, by the static transforms. Only a ROS install has the message that carries them."""

from __future__ import annotations

import importlib.util
from typing import Any

import numpy as np

from uav_core import topics
from uav_core.geometry import matrix_from_quaternion
from uav_core.kernel import Array
from uav_core.ros.node import STATUSES, StackNode
from uav_core.ros.readers import vector_of

_DEEPEST = 64  # frames in a chain


class Mountings:
    def __init__(self) -> None:
        self.version = 0  # counts the changes
        self._parents: dict[str, tuple[str, Array]] = {}

    @classmethod
    def following(cls, node: StackNode) -> Mountings:
        mountings = cls()
        if importlib.util.find_spec("tf2_msgs"):
            from tf2_msgs.msg import TFMessage

            node.subscribe(TFMessage, topics.TF_STATIC, lambda message: mountings.add(message.transforms), STATUSES)
        return mountings

    def add(self, transforms: Any) -> None:
        for stamped in transforms:
            pose, turn = np.eye(4), stamped.transform.rotation
            pose[:3, :3] = matrix_from_quaternion((turn.x, turn.y, turn.z, turn.w))
            pose[:3, 3] = vector_of(stamped.transform.translation)
            if np.isfinite(pose).all():
                self._parents[stamped.child_frame_id.lstrip("/")] = (stamped.header.frame_id.lstrip("/"), pose)
        self.version += 1

    def of(self, frame: str) -> Array | None:
        """[3, 4]: a frame's origin and its axes in `base_link`; None if no transforms join the two."""
        (root, sensor), (body_root, body) = self._from_root(frame.lstrip("/")), self._from_root(topics.BODY_FRAME)
        return (np.linalg.inv(body) @ sensor)[:3, [3, 0, 1, 2]] if root == body_root else None

    def _from_root(self, frame: str) -> tuple[str, Array]:
        pose = np.eye(4)
        for _ in range(_DEEPEST):
            if frame in self._parents:
                frame, step = self._parents[frame]
                pose = step @ pose
        return frame, pose
