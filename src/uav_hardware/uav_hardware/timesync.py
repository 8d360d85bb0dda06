"""From an autopilot's clock, which counts from its boot, to this machine's, which the cameras stamp with."""

from __future__ import annotations

from collections import deque

from uav_core.state import NANOSECONDS

_UNSYNCED = NANOSECONDS // 4  # the doubt of a message that is timed by its arrival alone
_DRIFT = 0.02  # s a second by which an old sample goes off; a simulator's clock is that bad
_SLEW = 0.2  # s a second: a step in the stamps would read as a jump in position


class Timesync:
    """All times are in nanoseconds."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque(maxlen=8)  # each a cost, and an offset
        self._offset: int | None = None
        self._boot_time = 0

    def exchange(self, sent: int, boot_time: int, received: int) -> None:
        """A TIMESYNC that was answered with `boot_time`."""
        if 0 <= received - sent < NANOSECONDS:
            self._samples.append((received - sent - _DRIFT * received, (sent + received) // 2 - boot_time))

    def stamp(self, boot_time: int, received: int) -> int:
        elapsed, self._boot_time = boot_time - self._boot_time, boot_time
        if elapsed < -NANOSECONDS:  # it has rebooted
            self._samples.clear()
        best = min([*self._samples, (_UNSYNCED - _DRIFT * received, received - boot_time)])[1]
        if self._offset is None or abs(best - self._offset) > NANOSECONDS:
            self._offset = best
        most = round(_SLEW * max(elapsed, 0))
        self._offset += min(max(best - self._offset, -most), most)
        return boot_time + self._offset
