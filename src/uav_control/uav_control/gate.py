"""The last check of a command before it reaches a vehicle."""

from __future__ import annotations

import math

from uav_core.config import Config
from uav_core.motion import STOP, Command
from uav_core.timeouts import TwoClockTimeout, longest_delay


class CommandGate:
    """`cmd_vel` as a vehicle should obey it: a stop, unless it is finite, fresh, and from a recent frame."""

    def __init__(self, config: Config) -> None:
        self._config, self._timeout = config, TwoClockTimeout(config)
        self._command = STOP

    def take(self, command: Command, stamp: float, now: float) -> None:
        """`stamp` (0 for none) and `now` are in seconds on the vehicle's clock."""
        late = stamp > 0 and now - stamp > longest_delay(self._config)
        self._command = command if math.isfinite(sum(command)) and not late else STOP
        self._timeout.heard(now)

    def stale(self, now: float) -> bool:
        return self._timeout.stale(now)

    def current(self, now: float) -> Command:
        return STOP if self.stale(now) else self._command
