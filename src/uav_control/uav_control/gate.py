"""The last check of a command before it reaches a vehicle."""

from __future__ import annotations

import math

from uav_core.config import Config
from uav_core.motion import Command
from uav_core.timeouts import TwoClockTimeout, longest_delay


class CommandGate:
    """`cmd_vel` if it is finite, fresh and from a recent frame; and otherwise None, which is a stop."""

    def __init__(self, config: Config) -> None:
        self._config, self._timeout = config, TwoClockTimeout(config)
        self._command: Command | None = None

    def take(self, command: Command, stamp: float, now: float) -> None:
        """`stamp` (0 for none) and `now` are in seconds on the vehicle's clock."""
        late = stamp > 0 and now - stamp > longest_delay(self._config)
        self._command = command if math.isfinite(sum(command)) and not late else None
        self._timeout.heard(now)

    def stale(self, now: float) -> bool:
        return self._timeout.stale(now)

    def current(self, now: float) -> Command | None:
        return None if self.stale(now) else self._command
