"""How far the configured mission has got. A mission node that restarts reads its parameters again, and asks this."""

from __future__ import annotations

from uav_core.statuses import CONFIGURED, MissionStatus


class MissionMemory:
    def __init__(self) -> None:
        self.goal, self.over = 0, False

    def note(self, status: MissionStatus) -> None:
        if status.id == CONFIGURED:
            self.goal = max(self.goal, status.index)
        self.over |= bool(status.id) and (status.id != CONFIGURED or status.outcome != "flying")
