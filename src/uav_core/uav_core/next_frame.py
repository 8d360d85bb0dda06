"""Which of the mission's messages apply to a frame."""

from __future__ import annotations

from collections import deque
from typing import Generic, TypeVar

from uav_core.state import NANOSECONDS

Value = TypeVar("Value")


class NextFrame(Generic[Value]):
    """What the mission makes of one frame applies from the next.

    So no command waits for the planner, and the commands do not depend on which of the two was quicker.
    """

    def __init__(self) -> None:
        self._recent: deque[tuple[int, Value]] = deque(maxlen=8)

    def add(self, stamp: int, value: Value) -> None:
        self._recent.append((stamp, value))

    def entry_for(self, stamp: int) -> tuple[int, Value] | None:
        """The newest that is due, with its stamp."""
        # One that is stamped far ahead is on another clock, and would never come due.
        return next((entry for entry in reversed(self._recent) if not 0 <= entry[0] - stamp < NANOSECONDS), None)

    def for_frame(self, stamp: int) -> Value | None:
        entry = self.entry_for(stamp)
        return entry[1] if entry else None
