"""Which waypoint applies to a frame."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from uav_core.state import NANOSECONDS


class Waypoint(NamedTuple):
    stamp: int  # ns
    point: tuple[float, float] | None  # in odom; None says to stay still


class Waypoints:
    """A waypoint made from one frame applies from the next.

    So no command waits for the planner, and the commands do not depend on which of the two was quicker.
    """

    def __init__(self) -> None:
        self._recent: deque[Waypoint] = deque(maxlen=8)

    def add(self, waypoint: Waypoint) -> None:
        self._recent.append(waypoint)

    def for_frame(self, stamp: int) -> Waypoint | None:
        # One that is stamped far ahead is on another clock, and would never come due.
        return next((w for w in reversed(self._recent) if not 0 <= w.stamp - stamp < NANOSECONDS), None)
