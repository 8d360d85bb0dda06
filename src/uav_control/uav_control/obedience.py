"""Telling from its motion whether a vehicle is following our commands, where its mode is not known."""

from __future__ import annotations

import math

from uav_core.motion import Command, Motion

_SPEED, _YAW_RATE = 0.2, 0.1  # m/s and rad/s: smaller commands show nothing
_FOLLOWED = 0.3  # the share of a command that counts as following it
_PATIENCE = 2.0  # s


class Obedience:
    """It takes a vehicle to obey from when it is seen to, until it has ignored the commands for a while."""

    def __init__(self) -> None:
        self._obeying, self._ignored_since = False, math.inf

    def update(self, command: Command, motion: Motion) -> bool:
        forward = motion.vx * math.cos(motion.yaw) + motion.vy * math.sin(motion.yaw)
        pairs = ((forward, command.speed, _SPEED), (motion.yaw_rate, command.yaw_rate, _YAW_RATE))
        followed = [real / asked > _FOLLOWED for real, asked, least in pairs if abs(asked) > least]
        ignored = bool(followed) and not any(followed)
        self._ignored_since = min(self._ignored_since, motion.t) if ignored else math.inf
        self._obeying = any(followed) or (self._obeying and motion.t - self._ignored_since < _PATIENCE)
        return self._obeying
