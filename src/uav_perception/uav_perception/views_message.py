"""The `views` topic: a PointCloud2 with one record for each camera, which holds its pose and then its depths."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField

from uav_core.ros.messages import records_message
from uav_perception.views import MOST_PIXELS, MOST_VIEWS, View, Views

_POSE = View.DTYPE.itemsize  # bytes
_WORDS = _POSE // 8


@cache
def _fields(pixels: int) -> list[PointField]:
    fields = [PointField(name="depths", offset=_POSE, datatype=PointField.UINT16, count=pixels)]
    for name, (kind, offset, *_) in (View.DTYPE.fields or {}).items():
        datatype = PointField.INT32 if kind.kind == "i" else PointField.FLOAT64  # the low half of an int64
        fields.insert(-1, PointField(name=name, offset=offset, datatype=datatype, count=kind.itemsize // 8))
    return fields


def views_message(stamp: int, views: Views) -> PointCloud2:
    sizes = views.poses["width"] * views.poses["height"]
    rows = np.hstack((views.poses.view(np.uint16).reshape(MOST_VIEWS, -1), views.depths[:, : sizes.max()]))
    return records_message(stamp, _fields(int(sizes.max())), rows[sizes > 0])


def read_views(message: Any, views: Views) -> None:
    """Fill `views`. Compiled code checks no bounds, so a message that does not add up gives no view at all."""
    count, pixels = message.width, (message.point_step - _POSE) // 2
    views.poses["width"] = 0
    if not (
        0 < count <= MOST_VIEWS and 0 < pixels <= MOST_PIXELS and len(message.data) == count * (_POSE + 2 * pixels)
    ):
        return
    rows = np.frombuffer(message.data, np.uint16).reshape(count, -1)
    poses = rows[:, : _POSE // 2].copy().view(View.DTYPE).ravel()
    sized = all(min(w, h) > 0 and w * h <= pixels for w, h in zip(poses["width"].tolist(), poses["height"].tolist()))
    if sized and (np.abs(poses.view(np.float64).reshape(count, _WORDS)) < 1e12).all() and poses["fx"].min() > 0:
        views.poses[:count], views.depths[:count, :pixels] = poses, rows[:, _POSE // 2 :]
