"""Scans paired with the odometry of their moment."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan, PointCloud2

from uav_core import topics
from uav_core.kernel import Array
from uav_core.ros.node import NEWEST, StackNode
from uav_core.ros.readers import stamp_of, state_of
from uav_core.ros.scans import ScanReader
from uav_core.state import History, State


class Frame(NamedTuple):
    scan: Array  # this and the next three are a `Reading`'s
    reach: float
    beam: float
    problem: str
    views: Any  # the message of that moment; None if it was not asked for, or nothing publishes it
    state: State  # its stamp is the scan's
    first: bool  # nothing remembered from earlier frames holds: the clock or the position is new


class Frames:
    """Calls `on_frame` once for each new scan, as soon as its odometry, and if wanted its views, have come too."""

    def __init__(
        self,
        node: StackNode,
        on_frame: Callable[[Frame], None],
        on_state: Callable[[State], None] | None = None,
        views: bool = False,
    ) -> None:
        self.history, self.frame = History(), topics.ODOM_FRAME  # the name that the odometry gives to its frame
        self._node, self._on_frame, self._on_state, self._wants_views = node, on_frame, on_state, views
        self._reader = ScanReader(node)
        self._scans: deque[LaserScan] = deque(maxlen=16)  # waiting for their odometry
        self._views: deque[PointCloud2] = deque(maxlen=3)
        self._epoch, self._stamp = -1, 0
        node.stream(Odometry, topics.ODOM, self._take_odometry)
        if views:
            node.stream(PointCloud2, topics.VIEWS, self._take_views, NEWEST)
        node.stream(LaserScan, topics.SCAN, self._take_scan)

    def _take_odometry(self, message: Odometry) -> None:
        state, self.frame = state_of(message), message.header.frame_id.lstrip("/")
        if self.history.add(state):
            if self._on_state:
                self._on_state(state)
            self._pair()

    def _take_views(self, message: PointCloud2) -> None:
        self._views.append(message)
        self._pair()

    def _take_scan(self, message: LaserScan) -> None:
        self._scans.append(message)
        self._pair()

    def _pair(self) -> None:
        """The newest scan that has all it needs is the frame, and older ones are passed over."""
        for index in reversed(range(len(self._scans))):
            message = self._scans[index]
            if (state := self.history.at(stamp_of(message))) is None:
                continue
            views = next((views for views in self._views if stamp_of(views) == state.stamp), None)
            if self._wants_views and views is None and self._node.count_publishers(topics.VIEWS):
                continue
            for _ in range(index + 1):
                self._scans.popleft()
            first = self._epoch != self.history.epoch
            if first or state.stamp > self._stamp:
                self._epoch, self._stamp = self.history.epoch, state.stamp
                self._on_frame(Frame(*self._reader.read(message), views, state, first))
            return
