"""Watching every input of fusion, to say when the vehicle would be flying blind."""

from __future__ import annotations

import math
import time
from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.motion import Command
from uav_core.scan import BEARINGS
from uav_core.timeouts import TwoClockTimeout, longest_delay
from uav_perception.views import Views

if TYPE_CHECKING:
    from uav_core.ros.frames import Frame

ODOMETRY, DEPTH, POLICY, APF = "odometry", "depth", "the policy's command", "the APF's command"
_MISSION_SILENCE = 1.5  # s: three of its heartbeats
_CAMERA_CORE = math.radians(15)  # a camera is blind when nothing is known this near its axis


@cache
def _core(yaw: float) -> Array:
    return np.flatnonzero(np.cos(BEARINGS - math.radians(yaw)) > math.cos(_CAMERA_CORE))


def working_cameras(config: Config, frame: Frame, views: Views) -> list[str]:
    """Those whose views perception has passed on. Another scanner must know something wherever a camera would look."""
    if frame.views is None:
        cameras = config.cameras.fitted().items()
        return [name for name, camera in cameras if not np.isnan(frame.scan[_core(camera.yaw)]).all()]
    present = views.poses["camera"][views.poses["width"] > 0].tolist()
    return [name for index, name in enumerate(config.cameras.active) if index in present]


class InputWatchdog:
    """Times are seconds on the data's clock, which is the newest odometry stamp."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._cameras = {f"the {name} camera": name for name in config.cameras.active}
        self._watches = {name: TwoClockTimeout(config) for name in (ODOMETRY, DEPTH, *self._cameras, POLICY, APF)}
        self._faults: dict[str, str] = {}
        self._mission_heard: float | None = None
        self._now = 0.0

    @property
    def frame_period(self) -> float:
        return self._watches[DEPTH].data.period

    def odometry(self, stamp: float) -> None:
        self._now = stamp
        self._watches[ODOMETRY].heard(stamp)

    def frame(self, stamp: float, working: Collection[str], problem: str = "") -> None:
        self._hear(DEPTH, "arrives too late" if self._now - stamp > longest_delay(self._config) else problem)
        for name, camera in self._cameras.items():
            if camera in working:
                self._watches[name].heard(self._now)

    def command(self, source: str, command: Command, age: float) -> None:
        """`age` is how far the command's frame is behind the newest one."""
        late = "arrives too late" if age > longest_delay(self._config) else ""
        self._hear(source, late if math.isfinite(sum(command)) else "is not finite")

    def mission(self) -> None:
        self._mission_heard = time.monotonic()

    def _hear(self, name: str, fault: str) -> None:
        self._faults[name] = fault
        self._watches[name].heard(self._now)

    def fault(self) -> str:
        """Why the vehicle must stop, naming the input furthest upstream; empty if it need not."""
        depth = self._watches[DEPTH]
        for name, watch in self._watches.items():
            if name in self._cameras:  # or a camera that often fails would be taken for a slow one
                watch.data.period, watch.steady.period = depth.data.period, depth.steady.period
            if watch.stale(self._now):
                return f"{name} sees nothing" if name in self._cameras else f"{name} is stale"
            if self._faults.get(name):
                return f"{name} {self._faults[name]}"
        if self._mission_heard is not None and time.monotonic() - self._mission_heard > _MISSION_SILENCE:
            return "the mission node is silent"
        return ""
