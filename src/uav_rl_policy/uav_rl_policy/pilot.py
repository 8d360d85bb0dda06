"""A policy flying one vehicle: from a frame and a waypoint to a command."""

from __future__ import annotations

import numpy as np

from uav_core.config import Config
from uav_core.jit import compiled
from uav_core.kernel import Array
from uav_core.motion import STOP, Bounds, Command, Motion, Point, point_of
from uav_core.scan import SECTORS, nearest_in_sectors
from uav_rl_policy.action import action_of, action_to_command
from uav_rl_policy.observation import INPUTS, KINDS, PilotMemory, observe
from uav_rl_policy.policy import Policy


@compiled
def _observe(
    configs: Array,
    kind: int,
    memory: PilotMemory,
    scan: Array,
    motion: Motion,
    fence: Bounds,
    waypoint: Point,
    out: Array,
) -> None:
    sectors = np.empty((SECTORS, 3))
    nearest_in_sectors(scan, sectors)
    observe(configs[0], kind, memory, scan, sectors, motion, fence, waypoint, out)


class Pilot:
    def __init__(self, config: Config, policy: Policy) -> None:
        self.config, self.policy = config, policy
        self.observation = np.zeros((1, len(INPUTS[policy.observation])), np.float32)
        self._record, self._memory = config.record(), PilotMemory.new()

    def forget(self) -> None:
        self._memory.started = False

    def command(self, scan: Array, motion: Motion, waypoint: Point | None) -> Command:
        """A stop if there is no waypoint. Call it on every frame."""
        kind, fence = KINDS.index(self.policy.observation), self.config.mission.fence()
        _observe(
            self._record, kind, self._memory, scan, motion, fence, waypoint or point_of(motion), self.observation[0]
        )
        if waypoint is None:
            return STOP
        action = action_of(self.policy.act(self.observation)[0])
        return action_to_command(self.config, self.policy.scale, action, motion, waypoint)
