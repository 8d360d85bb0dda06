"""A policy flying one vehicle: from a frame and a waypoint to a command."""

from __future__ import annotations

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array, Motion, new_state
from uav_core.scan import sectors_of
from uav_rl_policy.action import action_to_command
from uav_rl_policy.observation import INPUTS, SIGHT, observe_paper, observe_sectors, observe_surroundings
from uav_rl_policy.policy import Policy


class Pilot:
    def __init__(self, config: Config, policy: Policy) -> None:
        self.config, self.policy = config, policy
        self.observation = np.zeros((1, len(INPUTS[policy.observation])), np.float32)
        self.forget()

    def forget(self) -> None:
        self._sight = new_state(SIGHT)

    def command(self, scan: Array, motion: Motion, waypoint: tuple[float, float] | None) -> tuple[float, float]:
        """Speed (m/s) and yaw rate (rad/s); both zero with no waypoint. Call it on every frame."""
        config, kind, row = self.config, self.policy.observation, self.observation[0]
        if kind == "pilot":
            observe_surroundings(config, self._sight, scan, motion, config.mission.fence(), row)
        if waypoint is None:
            return 0.0, 0.0
        (observe_paper if kind == "paper" else observe_sectors)(config, motion, waypoint, sectors_of(scan), row)
        speed, turn = self.policy.act(self.observation)[0].tolist()
        return action_to_command(config, self.policy.scale, (speed, turn), motion, waypoint)
