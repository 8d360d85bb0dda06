"""Watching every input of fusion, to say when the vehicle would be flying blind."""

from __future__ import annotations

import math
import time

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.scan import BEARINGS
from uav_core.timeouts import LOCKSTEP_PATIENCE, TwoClockTimeout, longest_delay

ODOMETRY, DEPTH, POLICY, APF = "odometry", "depth", "the policy's command", "the APF's command"
_CAMERA_CORE = math.radians(15)  # a camera is blind when nothing is known this near its axis


class InputWatchdog:
    """Times are seconds on the data's clock, which is the newest odometry stamp."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._cores = {
            f"the {name} camera": np.cos(BEARINGS - math.radians(camera.yaw)) > math.cos(_CAMERA_CORE)
            for name, camera in config.cameras.fitted().items()
        }
        self._watches = {name: TwoClockTimeout(config) for name in (ODOMETRY, DEPTH, *self._cores, POLICY, APF)}
        self._faults: dict[str, str] = {}
        self._mission_heard: float | None = None
        self._now = 0.0

    @property
    def frame_period(self) -> float:
        return self._watches[DEPTH].data.period

    def odometry(self, stamp: float) -> None:
        self._now = stamp
        self._watches[ODOMETRY].heard(stamp)

    def scan(self, ranges: Array, stamp: float) -> None:
        self._hear(DEPTH, "arrives too late" if self._now - stamp > longest_delay(self._config) else "")
        for name, core in self._cores.items():
            if not np.isnan(ranges[core]).all():
                self._watches[name].heard(self._now)

    def command(self, source: str, command: tuple[float, float], age: float) -> None:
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
            if name in self._cores:  # or a camera that often fails would be taken for a slow one
                watch.data.period, watch.steady.period = depth.data.period, depth.steady.period
            if watch.stale(self._now):
                return f"{name} sees nothing" if name in self._cores else f"{name} is stale"
            if self._faults.get(name):
                return f"{name} {self._faults[name]}"
        if self._mission_heard is not None and time.monotonic() - self._mission_heard > LOCKSTEP_PATIENCE / 2:
            return "the mission node is silent"
        return ""
