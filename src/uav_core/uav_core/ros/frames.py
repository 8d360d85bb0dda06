"""Scans paired with the odometry of their moment."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan

from uav_core import topics
from uav_core.kernel import Array
from uav_core.ros.node import StackNode
from uav_core.ros.readers import scan_of, stamp_of, state_of
from uav_core.state import History, State


class Frame(NamedTuple):
    scan: Array
    state: State  # its stamp is the scan's
    first: bool  # nothing remembered from earlier frames holds: the clock, position or flight level is new


class Frames:
    """Calls `on_frame` once for each new scan, as soon as its odometry has come too."""

    def __init__(
        self, node: StackNode, on_frame: Callable[[Frame], None], on_state: Callable[[State], None] | None = None
    ) -> None:
        self.history = History()
        self.waiting: LaserScan | None = None
        self._node, self._on_frame, self._on_state = node, on_frame, on_state
        self._epoch, self._level, self._stamp = -1, 0.0, 0
        node.stream(Odometry, topics.ODOM, self._take_odometry)
        node.stream(LaserScan, topics.SCAN, self._take_scan)

    def _take_odometry(self, message: Odometry) -> None:
        state = state_of(message)
        if self.history.add(state):
            if self._on_state:
                self._on_state(state)
            self._pair()

    def _take_scan(self, message: LaserScan) -> None:
        self.waiting = message
        self._pair()

    def _pair(self) -> None:
        state = self.history.at(stamp_of(self.waiting)) if self.waiting else None
        if state is None:
            return
        message, self.waiting = self.waiting, None
        if self._epoch == self.history.epoch and state.stamp <= self._stamp:
            return
        height = float(state.position[2])
        first = (
            self._epoch != self.history.epoch or abs(height - self._level) > self._node.config.perception.half_height
        )
        if first:
            self._epoch, self._level = self.history.epoch, height
        self._stamp = state.stamp
        self._on_frame(Frame(scan_of(message), state, first))
