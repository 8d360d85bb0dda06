"""Noticing that a stream of messages has stopped."""

from __future__ import annotations

import statistics
import time
from collections import deque

from uav_core.config import FRAME_PERIOD, Config
from uav_core.kernel import kernel

LOCKSTEP_PATIENCE = 3.0  # s
_VEHICLE_LAG = 0.25  # s from a stop command until the vehicle brakes fully
_STALE_PERIODS = 2.3  # one lost frame is not stale, and braking still begins within 2.5 periods
_SLOWEST_PERIOD = 1.0  # s: a longer gap is an outage, not a rate


@kernel
def stale_after(timeout: float, period: float) -> float:
    """The age (s) at which input that comes every `period` is stale."""
    return max(timeout, _STALE_PERIODS * period)


class StreamTimeout:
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


class TwoClockTimeout:
    """StreamTimeout on two clocks: the data's, which a quick simulator runs ahead, and the steady one, which
    still runs when the data stops. In lockstep the world waits for us, so only a long silence counts."""

    def __init__(self, config: Config) -> None:
        self.data = StreamTimeout(config.safety.timeout)
        self.steady = StreamTimeout(LOCKSTEP_PATIENCE if config.airsim.lockstep else config.safety.timeout)

    def heard(self, data_time: float) -> None:
        self.data.heard(data_time)
        self.steady.heard(time.monotonic())

    def stale(self, data_time: float) -> bool:
        return self.data.stale(data_time) or self.steady.stale(time.monotonic())


def longest_delay(config: Config) -> float:
    """How old a frame may be (s) when it is acted on; the rest of `safety.latency` is the vehicle's."""
    return max(config.safety.latency - _VEHICLE_LAG, config.safety.timeout)
