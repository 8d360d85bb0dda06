"""`uavnav/Displacement-v0` and `uavnav/Velocity-v0`."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from uav_core.kernel import Array
from uav_core.outcome import FLYING, OUTCOMES, REACHED, ended
from uav_training.papers.lightweight.arena import TASKS, Arena
from uav_training.papers.lightweight.maps import KINDS, promoted


def spaces(task: str) -> tuple[Box, Any]:
    return Box(-1.5, 1.5, (TASKS[task][0],), np.float32), Discrete(TASKS[task][1])


class LightweightEnv(gymnasium.Env[Array, Any]):
    """`map_type` is 1 to 6; without one, the curriculum picks it, at `pace` times the paper's."""

    def __init__(
        self, task: str, map_type: int | None = None, moving: bool = False, pace: float = 1.0, render_mode: None = None
    ) -> None:
        if map_type is not None and map_type not in range(1, len(KINDS) + 1):
            raise ValueError(f"map_type must be from 1 to {len(KINDS)}, not {map_type}")
        self.observation_space, self.action_space = spaces(task)
        self.arena, self.level = Arena(task, 1), (map_type or 1) - 1
        self._moving, self._pace, self._steps = moving, pace * (map_type is None), 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.arena.reset(0, self.level, self.np_random, self._moving)
        return self.arena.observations[0].copy(), {"map_type": self.level + 1}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self.arena.step(np.array([int(action)]), self.np_random)
        self._steps += 1
        outcome, info = int(self.arena.agents["outcome"][0]), {}
        if outcome != FLYING:
            self.level = promoted(self.level, outcome == REACHED, self._steps * self._pace)
            info = {"outcome": OUTCOMES[outcome], "is_success": outcome == REACHED}
        return self.arena.observations[0].copy(), float(self.arena.rewards[0]), *ended(outcome), info
