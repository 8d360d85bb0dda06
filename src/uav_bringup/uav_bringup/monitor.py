"""Listening to a flight from outside: its nodes' statuses, its track, and what it has seen."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.signals import SignalHandlerOptions

from uav_core import topics
from uav_core.network import confine_cyclone
from uav_core.ros.cdr import parsing
from uav_core.ros.distributions import QuickExecutor
from uav_core.ros.node import BEST_EFFORT, LATCHED, STATUSES
from uav_core.ros.readers import state_of
from uav_core.state import State
from uav_core.statuses import Status

_TRACK_SPACING, _CATCHING_UP = 0.2, 0.02  # m and s
Kind = TypeVar("Kind", bound=Status)


class Monitor:
    def __init__(self, namespace: str, grids: tuple[str, ...]) -> None:
        self.node = rclpy.create_node("uavnav", namespace=namespace, start_parameter_services=False)
        confine_cyclone()
        self.statuses: dict[str, DiagnosticStatus] = {}
        self.grids: dict[str, OccupancyGrid] = {}
        self.state: State | None = None
        self.state_heard = time.monotonic()
        self.track: list[list[float]] = []
        self.executor = QuickExecutor()
        self.executor.add_node(self.node)
        self.node.create_subscription(
            DiagnosticStatus, topics.STATUS, lambda status: self.statuses.update({status.name: status}), STATUSES
        )
        self.node.create_subscription(
            Odometry, topics.ODOM, parsing(Odometry, self._take_odometry), BEST_EFFORT, raw=True
        )
        for topic in grids:
            self._keep_grid(topic)

    def _keep_grid(self, topic: str) -> None:
        self.node.create_subscription(OccupancyGrid, topic, lambda grid: self.grids.update({topic: grid}), LATCHED)

    def _take_odometry(self, message: Any) -> None:
        state = state_of(message)
        if state.finite():
            self.state, self.state_heard = state, time.monotonic()
            if not self.track or math.dist(state.position, self.track[-1]) > _TRACK_SPACING:
                self.track.append(state.position.tolist())

    def spin(self, seconds: float = 0.05) -> None:
        self.executor.spin_once(timeout_sec=seconds)

    def catch_up(self) -> None:
        """Take in what has come while nobody was listening."""
        deadline = time.monotonic() + _CATCHING_UP
        while time.monotonic() < deadline:
            self.spin(0.001)

    def message(self, node: str) -> str:
        return self.statuses[node].message if node in self.statuses else ""

    @property
    def vehicle(self) -> str:
        """The name of the node that talks to it; empty until that has spoken."""
        return next((name for name in topics.VEHICLE_NODES if name in self.statuses), "")

    def warns(self, node: str) -> bool:
        return node in self.statuses and self.statuses[node].level != DiagnosticStatus.OK

    def status(self, kind: type[Kind]) -> Kind:
        """The newest, or the defaults if that node has yet to speak."""
        return next(filter(None, map(kind.read, self.statuses.values())), kind())


@contextmanager
def monitoring(namespace: str = "/", grids: tuple[str, ...] = ()) -> Iterator[Monitor]:
    """Use it inside a `Stack`, which has set the domain and the network."""
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    monitor = Monitor(namespace, grids)
    try:
        yield monitor
    finally:
        monitor.executor.shutdown(0)
        monitor.node.destroy_node()  # or it stays on the graph until it is collected
        rclpy.try_shutdown()
