"""Fusion's side of the emergency stop."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from uav_core import topics
from uav_core.ros.node import StackNode
from uav_core.statuses import VehicleStatus

_PATIENCE = 2.0  # s of odometry with no word from a vehicle layer


class EmergencyStop:
    """A copy of the vehicle layer's latch; or the latch itself, where a user's own driver takes `cmd_vel`."""

    def __init__(self, node: StackNode, on_change: Callable[[], None]) -> None:
        self.latched = False
        self._node, self._on_change = node, on_change
        self._services: list[Any] = []
        self._has_layer, self._first_odometry = False, 0.0

    def follow(self, status: VehicleStatus) -> None:
        self._has_layer = True
        while self._services:
            self._node.destroy_service(self._services.pop())
        self._latch(status.latched or (self.latched and not status.released))

    def note_odometry(self) -> None:
        self._first_odometry = self._first_odometry or time.monotonic()
        if not self._has_layer and not self._services and time.monotonic() - self._first_odometry > _PATIENCE:
            offers = ((topics.EMERGENCY_STOP, True), (topics.RELEASE, False))
            self._services = [self._node.offer(name, partial(self._latch, latched)) for name, latched in offers]

    def _latch(self, latched: bool) -> str:
        if latched != self.latched:
            self.latched = latched
            self._on_change()
        return f"stopped until {topics.RELEASE} is called" if latched else "released"
