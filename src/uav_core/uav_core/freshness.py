"""Noticing that a stream of messages has stopped."""

from __future__ import annotations

import statistics
from collections import deque

from uav_core.config import FRAME_PERIOD
from uav_core.kernel import kernel

_STALE_PERIODS = 2.3  # one lost frame is not stale, and braking still begins within 2.5 periods
_SLOWEST_PERIOD = 1.0  # s: a longer gap is an outage, not a rate


@kernel
def stale_after(timeout: float, period: float) -> float:
    """The age (s) at which input that comes every `period` is stale."""
    return max(timeout, _STALE_PERIODS * period)


class Freshness:
    """The rate and age of one stream, on whichever clock the caller reads."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.last: float | None = None
        self.period = FRAME_PERIOD
        self._gaps: deque[float] = deque(maxlen=7)

    def heard(self, now: float) -> None:
        if self.last is not None and 0 < now - self.last <= _SLOWEST_PERIOD:
            self._gaps.append(now - self.last)
            self.period = statistics.median_low(self._gaps)
        self.last = now

    def stale(self, now: float) -> bool:
        return self.last is None or now - self.last > stale_after(self.timeout, self.period)
