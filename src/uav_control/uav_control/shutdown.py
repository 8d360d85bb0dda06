"""Bringing the vehicle to rest before letting go of it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

from uav_control.backend import Reading
from uav_control.layer import VehicleLayer
from uav_core.config import CONTROL_PERIOD

STOPPING_TIME = 4.0  # s: the longest that this takes
_RESTING = 0.15  # m/s


def come_to_rest(layer: VehicleLayer, read: Callable[[], Reading | None]) -> None:
    """Left to itself at speed, an autopilot flies on, or overshoots and then flies backwards, blind."""
    deadline = time.monotonic() + STOPPING_TIME
    layer.latch(True)
    while layer.obeying and layer.state and not layer.odometry.fault and time.monotonic() < deadline:
        layer.step(read(), None)
        if math.hypot(*layer.state.velocity) < _RESTING:
            return
        time.sleep(CONTROL_PERIOD / 5)
