"""The jobs of the second paper: DQN on its two tasks, and the transfer tests."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from airsim_bridge.client import at_address
from uav_core.config import make_config
from uav_core.kernel import Array
from uav_core.outcome import REACHED
from uav_sim.airsim.background import serving
from uav_sim.catalogue import EVALUATION, TRAINING, VALIDATION, load_world
from uav_training.learning import run_folder
from uav_training.learning.algorithms import network, prepare_torch
from uav_training.learning.vec_env import BatchEnv
from uav_training.papers.jobs import Job, Result
from uav_training.papers.lightweight.arena import TASKS, Arena
from uav_training.papers.lightweight.env import spaces
from uav_training.papers.lightweight.maps import KINDS, promoted
from uav_training.papers.lightweight.memory import EXTRA_INPUTS, with_motion
from uav_training.papers.lightweight.transfer import Agent, light_success, transferred_success

LIGHT_FACTOR = 5  # episodes in the light environment for each that is transferred
_ROUNDS = 20


class Recipe(NamedTuple):
    steps: int
    envs: int
    layers: tuple[int, ...]
    last_map_opens: float  # share of the run; the paper's is a quarter, of 20 million steps
    movers: float  # share of the training maps with movers; with any, the agent also gets `with_motion`
    final_learning_rate: float  # as a share of the first
    options: dict[str, Any]
    reward_scale: float = 1.0  # smaller errors stay in the square part of Huber's loss, so rare collisions weigh fully


RECIPES = {
    # The paper's DQN settings, and SB3's defaults where it gives none, on a fiftieth of its steps.
    "published": Recipe(
        steps=400_000,
        envs=1,
        layers=(64, 64),
        last_map_opens=0.25,
        movers=0.0,
        final_learning_rate=1.0,
        options={"batch_size": 32, "train_freq": 4, "target_update_interval": 10_000},
    ),
    "tuned": Recipe(
        steps=9_000_000,
        envs=128,
        layers=(128, 128),
        last_map_opens=0.1,
        movers=0.8,
        final_learning_rate=0.05,
        options={
            "batch_size": 256,
            "train_freq": 1,
            "target_update_interval": 25_000,
            "learning_rate": 1e-3,
            "gamma": 0.95,
            "n_steps": 3,
            "learning_starts": 10_000,
        },
        reward_scale=0.15,
    ),
}


class _CurriculumEnv(BatchEnv):
    def __init__(self, task: str, recipe: Recipe, seed: int) -> None:
        self.arena, self.levels, self.steps = Arena(task, recipe.envs), [0] * recipe.envs, 0
        self.rng, self._movers = np.random.default_rng((seed, TRAINING)), recipe.movers
        self._scale = recipe.reward_scale
        self._pace = KINDS[-1].opens / (recipe.last_map_opens * recipe.steps)
        observations, actions = spaces(task)
        width = TASKS[task][0] + EXTRA_INPUTS * (recipe.movers > 0)
        super().__init__(recipe.envs, Box(-2, 2, (width,), observations.dtype), actions)

    def inputs(self, arena: Arena) -> Array:
        return with_motion(arena.observations, arena.before) if self._movers else arena.observations.copy()

    def _restart(self, index: int) -> None:
        self.arena.reset(index, self.levels[index], self.rng, self.rng.random() < self._movers)

    def reset(self) -> Array:
        for index in range(self.num_envs):
            self._restart(index)
        return self.inputs(self.arena)

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        arena = self.arena
        arena.step(self._actions, self.rng)
        self.steps += self.num_envs
        outcomes = arena.agents["outcome"].copy()
        infos = self._infos(inputs := self.inputs(arena), outcomes)
        for index in np.flatnonzero(outcomes).tolist():
            self.levels[index] = promoted(self.levels[index], outcomes[index] == REACHED, self.steps * self._pace)
            self._restart(index)
        rewards = (self._scale * arena.rewards).astype(np.float32)
        return self.inputs(arena) if outcomes.any() else inputs, rewards, outcomes > 0, infos


class _Explorer(DQN):
    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> Any:
        """ε-greedy for each agent. SB3 makes a whole batch explore together, or none of it."""
        with torch.no_grad():
            actions = self.q_net.q_net(torch.from_numpy(observation)).argmax(dim=1).numpy()
        exploring = np.random.random(len(actions) * (not deterministic)) < self.exploration_rate
        actions[np.flatnonzero(exploring)] = np.random.randint(self.action_space.n, size=exploring.sum())  # type: ignore[attr-defined]
        return actions, state


def dqn_jobs(seed: int, quick: bool) -> list[Job]:
    return [
        Job(f"dqn-{task}-{name}", train_and_transfer, {"task": task, "name": name, "seed": seed, "quick": quick})
        for name in RECIPES
        for task in TASKS
    ]


def train_and_transfer(folder: Path, task: str, name: str, seed: int, quick: bool) -> Result:
    recipe = RECIPES[name]._replace(steps=RECIPES[name].steps // (100 if quick else 1))
    if task == "displacement":  # it is never tested among movers, and is learned in a fraction of the steps
        recipe = recipe._replace(movers=0.0, steps=min(recipe.steps, 3_000_000))
    with run_folder.claimed(folder, {"task": task, "recipe": name, "seed": seed}):
        agent = _train(folder, task, recipe, seed)

    stream, flights = (seed, EVALUATION), 2 if quick else 600
    result = {
        "steps": recipe.steps,
        "flights": flights,
        "light": light_success(agent, task, LIGHT_FACTOR * flights, stream),
    }
    config = make_config({"airsim.lockstep": True})
    with serving(config, load_world("empty")) as server:
        for key, moving in (("static", False), ("moving", True))[: 1 + (task == "velocity")]:
            result[key] = transferred_success(at_address(config, server.address), agent, task, flights, stream, moving)
    return result


def _train(folder: Path, task: str, recipe: Recipe, seed: int) -> Agent:
    """Keeps the weights that did best on validation maps."""
    prepare_torch("cpu", 1, 1)
    env = _CurriculumEnv(task, recipe, seed)
    model = _Explorer(
        "MlpPolicy", env, seed=seed, device="cpu", policy_kwargs=network(recipe.layers, torch.nn.ReLU), **recipe.options
    )
    model, state = run_folder.load_checkpoint(folder, model)
    vars(env).update(state.get("env", {}))
    model.set_logger(Logger(None, []))

    def agent(arena: Arena) -> Array:
        return model.predict(env.inputs(arena), deterministic=True)[0]

    best = state.get("best", (-1.0, None))
    for done in range(state.get("round", 0), _ROUNDS):
        share = done / _ROUNDS
        model.exploration_schedule = ConstantSchedule(max(0.3 - 0.29 * share / 0.5, 0.01))  # the paper's, in steps
        model.lr_schedule = ConstantSchedule(model.learning_rate * (1 - share * (1 - recipe.final_learning_rate)))
        model.learn(recipe.steps // _ROUNDS, reset_num_timesteps=False, log_interval=None)
        tests = (False, True)[: 1 + (recipe.movers > 0)]
        score = sum(
            light_success(agent, task, min(recipe.steps // 2000 + 6, 600), (seed, VALIDATION), moving)
            for moving in tests
        )
        if score >= best[0]:
            best = (score, {key: value.clone() for key, value in model.policy.state_dict().items()})
        if done % 4 == 3:
            run_folder.save_checkpoint(folder, model, {"round": done + 1, "best": best, "env": vars(env)})
    model.policy.load_state_dict(best[1])
    return agent
