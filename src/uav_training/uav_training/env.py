"""`uavnav/TargetSearch-v0`: the task as a Gymnasium environment, single and vectorised."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from uav_core.config import FRAME_PERIOD, Config, load_config
from uav_core.kernel import Array
from uav_core.outcome import FLYING, OUTCOMES, REACHED, ended
from uav_rl_policy.action import action_scale
from uav_rl_policy.observation import INPUT_LIMIT, INPUTS
from uav_sim.batch.flight import DRAW
from uav_sim.batch.simulator import BatchSim
from uav_sim.batch.tasks import TaskSet, training_tasks
from uav_sim.catalogue import TRAINING
from uav_sim.world import World
from uav_training.reward import TERMS, Rewards
from uav_training.threaded import ThreadedSim, checked_actions, training_config


def spaces(config: Config) -> tuple[Box, Box]:
    """The observation and action spaces. An action is the speed and the yaw rate, each scaled to [-1, 1]."""
    width = len(INPUTS[config.train.observation])
    return Box(-INPUT_LIMIT, INPUT_LIMIT, (width,), np.float32), Box(-1, 1, (2,), np.float32)


def _prepare(
    world: str | Path | World | None = None,
    config: Config | str | Path | None = None,
    profile: str | None = None,
    settings: Mapping[str, object] | None = None,
    random_missions: bool = False,
    world_seed: int = 0,
) -> tuple[Config, TaskSet]:
    """The keyword arguments of both environments; docs/training.md describes them."""
    values = {**({"profile": profile} if profile else {}), **(settings or {})}
    config = config.changed(values) if isinstance(config, Config) else load_config(config, values=values)
    task_set = training_tasks(config, world or config.train.world, world_seed, TRAINING, listed=not random_missions)
    return config, task_set


class TargetSearchEnv(gymnasium.Env[Array, Array]):
    """One vehicle. With `airsim="HOST:PORT"` it flies on that server in place of the fast simulator."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": round(1 / FRAME_PERIOD)}  # type: ignore[misc]

    def __init__(self, airsim: str | None = None, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = render_mode
        self.config, task_set = _prepare(**options)
        self.observation_space, self.action_space = spaces(self.config)
        make_batch: Any = BatchSim
        if airsim:
            from uav_training.airsim_episode import AirsimEpisode

            make_batch = partial(AirsimEpisode, address=airsim)
        observation = self.config.train.observation
        self.batch: BatchSim = make_batch(
            training_config(self.config), task_set, 1, observation, action_scale(self.config, observation)
        )
        self._rewards = Rewards(self.batch)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """`options={"mission": N}` picks the mission; otherwise one is drawn at random."""
        super().reset(seed=seed)
        mission = (options or {}).get("mission")
        if mission is not None and not 0 <= mission < len(self.batch.tasks):
            raise ValueError(f"there is no mission {mission}; there are {len(self.batch.tasks)}")
        self.batch.flights["noise"]["bits"] = self.np_random.integers(0, 2**63)
        self.batch.reset_tasks[0] = DRAW if mission is None else mission
        self.batch.restart()
        self._rewards.update()
        return self.batch.observations[0].copy(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self.batch
        batch.step(checked_actions(action, 1))
        self._rewards.update()
        outcome, info = int(batch.outcomes[0]), {}
        if outcome != FLYING:
            terms = dict(zip(TERMS, self._rewards.returns[0].tolist()))
            info = {"outcome": OUTCOMES[outcome], "is_success": outcome == REACHED, "reward_terms": terms}
        return batch.observations[0].copy(), float(self._rewards.last[0]), *ended(outcome), info

    def render(self) -> Any:
        """A frame of `uavnav animate`, with no trail."""
        from uav_training.animation_frames import moment_of
        from uav_viz.animation import draw

        return draw(moment_of(self.batch), np.zeros((0, 2))) if self.render_mode else None

    def close(self) -> None:
        self.batch.close()


class TargetSearchVectorEnv(VectorEnv[Array, Array, Array]):
    """Many vehicles in one process. `info["outcome"]` indexes `uav_core.outcome.OUTCOMES`."""

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(self, num_envs: int = 1, threads: int | None = None, render_mode: None = None, **options: Any) -> None:
        self.config, task_set = _prepare(**options)
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = spaces(self.config)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.threaded = ThreadedSim(self.config, task_set, num_envs, threads)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.threaded.reset(self.np_random)
        return self.threaded.gather("observations"), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        threaded = self.threaded
        threaded.step(actions)
        outcomes = threaded.gather("outcomes")
        done = outcomes != FLYING
        info = {"outcome": outcomes, "_outcome": done, "is_success": outcomes == REACHED, "_is_success": done}
        return threaded.gather("observations"), threaded.last_rewards(), *ended(outcomes), info
