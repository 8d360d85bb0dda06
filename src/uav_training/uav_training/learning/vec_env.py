"""A ThreadedSim as stable-baselines3's kind of vectorised environment."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from stable_baselines3.common.vec_env import VecEnv

from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.outcome import FLYING, REACHED, ended
from uav_training.env import spaces
from uav_training.threaded import ThreadedSim

# What DQN chooses from: three speeds by five yaw rates.
DISCRETE_ACTIONS = np.array([(s, w) for s in (-1, 0, 1) for w in (-1, -0.3, 0, 0.3, 1)], np.float32)


class BatchEnv(VecEnv):
    """What SB3 asks of a vectorised environment that has no single environments inside it."""

    render_mode = None
    _actions: Array

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _infos(self, observations: Array, outcomes: Array) -> list[dict[str, Any]]:
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for index in np.flatnonzero(outcomes):
            infos[index] = {
                "terminal_observation": observations[index],
                "TimeLimit.truncated": bool(ended(outcomes[index])[1]),
                "is_success": bool(outcomes[index] == REACHED),
            }
        return infos


class ThreadedEnv(BatchEnv):
    """`finished` gathers (success, steps, *reward terms) of each flight that ends, until it is cleared."""

    def __init__(self, config: Config, threaded: ThreadedSim) -> None:
        self.threaded = threaded
        self.finished: list[Sequence[float]] = []
        self._discrete = config.train.algo == "dqn"
        observations, actions = spaces(config)
        super().__init__(threaded.count, observations, Discrete(len(DISCRETE_ACTIONS)) if self._discrete else actions)

    def reset(self) -> Array:
        self.threaded.reset(np.random.default_rng(self._seeds[0]))
        self._reset_seeds()
        return self.threaded.gather("observations")

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        threaded = self.threaded
        threaded.step(DISCRETE_ACTIONS[self._actions] if self._discrete else self._actions)
        observations, outcomes = map(threaded.gather, ("observations", "outcomes"))
        rewards = threaded.last_rewards()
        infos, done = self._infos(observations, outcomes), outcomes != FLYING
        if done.any():
            for part in threaded.rewards:
                for index in np.flatnonzero(part.batch.outcomes != FLYING):
                    flight = part.batch.flights[index]
                    self.finished.append((flight["outcome"] == REACHED, flight["steps"], *part.returns[index]))
            threaded.restart()
            observations = threaded.gather("observations")
        return observations, rewards.astype(np.float32), done, infos

    def close(self) -> None:
        for batch in self.threaded.batches:
            batch.close()
