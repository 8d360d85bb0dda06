"""Reading any scanner's LaserScan in `base_link`."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from uav_core import topics
from uav_core.kernel import Array
from uav_core.ros.mountings import Mountings
from uav_core.ros.node import StackNode
from uav_core.ros.readers import scan_of
from uav_core.scan import BIN_WIDTH, BINS

_LEVEL = math.cos(math.radians(5))


class Reading(NamedTuple):
    scan: Array
    reach: float  # m: how far a clear bearing is free
    beam: float  # rad between the scanner's rays
    problem: str = ""  # why nothing of it is known


class ScanReader:
    def __init__(self, node: StackNode) -> None:
        self._mountings = Mountings.following(node)

    def read(self, message: Any) -> Reading:
        frame = message.header.frame_id.lstrip("/")
        own = frame in (topics.BODY_FRAME, "")
        mount = None if own else self._mountings.of(frame)
        if not own and (mount is None or abs(mount[2, 3]) < _LEVEL):
            fault = f"{topics.TF_STATIC} does not join to {topics.BODY_FRAME}" if mount is None else "is not level"
            return Reading(
                np.full(BINS, np.nan, np.float32), 0.0, BIN_WIDTH, f"is in frame {frame[:50]!r}, which {fault}"
            )
        reach = float(message.range_max) if message.range_max > 0 else math.inf
        reach -= 0.0 if mount is None else math.hypot(*mount[:2, 0])
        return Reading(scan_of(message, mount), max(reach, 0.0), abs(float(message.angle_increment)) or BIN_WIDTH)
