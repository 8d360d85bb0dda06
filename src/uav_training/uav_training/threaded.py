"""Batches that fly one random task after another, split over threads."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_core.outcome import FLYING
from uav_rl_policy.action import action_scale
from uav_sim.batch.flight import DRAW
from uav_sim.batch.simulator import SECTORS_ALONE, BatchSim, sensing_for
from uav_sim.batch.tasks import TaskSet
from uav_training.evaluation import usable_cores
from uav_training.reward import Rewards

# Vehicles that a thread needs before its work outweighs waking it: with sectors alone, and with scans.
_LIGHT_SHARE, _HEAVY_SHARE = 512, 32


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(usable_cores())


def training_config(config: Config) -> Config:
    """The configuration as the environment flies it: brake and map as `train` has them."""
    return config.changed({"sim.brake": config.train.brake, "mission.use_map": config.train.use_map})


def at_top_speeds(config: Config) -> list[Config]:
    """One configuration for each of `train.top_speeds`, or else just this one."""
    if config.train.top_speeds and config.train.observation != "runs":
        raise UavnavError("train.top_speeds needs train.observation=runs, the one that tells a policy its top speed")
    return [_at_top_speed(config, speed) for speed in config.train.top_speeds] or [config]


def _at_top_speed(config: Config, speed: float) -> Config:
    """Time costs more at speed. The vehicles differ less, or the brake would keep them all from reaching it."""
    own = config.changed({"limits.max_speed": speed})
    slack, sim = 1 - own.limits.haste, config.sim
    spreads = {"sim.response_spread": sim.response_spread * slack, "sim.latency_spread": sim.latency_spread * slack}
    return own.changed({**spreads, "reward.time": config.reward.time * speed / config.limits.max_speed})


class ThreadedSim:
    """`count` vehicles, split over threads. The flights do not depend on the split."""

    def __init__(
        self,
        config: Config,
        task_set: TaskSet,
        count: int,
        threads: int | None = None,
        make_batch: Callable[..., BatchSim] = BatchSim,
    ) -> None:
        config, observation = training_config(config), config.train.observation
        share = _LIGHT_SHARE if sensing_for(config, task_set, observation) == SECTORS_ALONE else _HEAVY_SHARE
        configs = at_top_speeds(config)[:count]
        configs *= max(min(threads or usable_cores(), count // share) // len(configs), 1)
        edges = np.linspace(0, count, len(configs) + 1).astype(int)
        self.count = count
        self.spans = [slice(first, end) for first, end in zip(edges, edges[1:])]
        self.batches = [
            make_batch(own, task_set, span.stop - span.start, observation, action_scale(own, observation))
            for own, span in zip(configs, self.spans)
        ]
        self.rewards = [Rewards(batch) for batch in self.batches]

    def gather(self, name: str) -> Array:
        """A copy of one of the batches' arrays, for all the vehicles."""
        return np.concatenate([getattr(batch, name) for batch in self.batches])

    def last_rewards(self) -> Array:
        return np.concatenate([rewards.last for rewards in self.rewards])

    def set_difficulty(self, share: float) -> None:
        """Draw only from this share of the tasks, easiest first."""
        for batch in self.batches:
            batch.tasks = batch.task_set.tasks[: max(round(share * len(batch.task_set.tasks)), 1)]

    def reset(self, rng: np.random.Generator) -> None:
        streams = rng.integers(0, 2**63, self.count)
        for batch, span in zip(self.batches, self.spans):
            batch.flights["noise"]["bits"], batch.reset_tasks[:] = streams[span], DRAW
        self.restart()

    def restart(self) -> None:
        """Start a new flight wherever the last step ended one."""
        self._each(lambda batch, span: batch.restart())

    def step(self, actions: Array) -> None:
        """Step every vehicle. One whose flight ended, unless restarted, spends this step starting anew."""
        actions = checked_actions(actions, self.count)

        def step_batch(batch: BatchSim, span: slice) -> None:
            batch.step(actions[span])
            batch.reset_tasks[batch.outcomes != FLYING] = DRAW

        self._each(step_batch)

    def _each(self, work: Callable[[BatchSim, slice], None]) -> None:
        def run(rewards: Rewards, span: slice) -> None:
            work(rewards.batch, span)
            rewards.update()

        others = [_pool(os.getpid()).submit(run, *pair) for pair in zip(self.rewards[1:], self.spans[1:])]
        run(self.rewards[0], self.spans[0])
        for other in others:
            other.result()


def checked_actions(actions: Array, count: int) -> Array:
    """Compiled code checks no bounds, so the shape is checked here."""
    actions = np.ascontiguousarray(actions, np.float32)
    if actions.size != 2 * count:
        raise ValueError(f"expected {count} action(s) of 2 numbers, got an array of shape {actions.shape}")
    return actions.reshape(count, 2)
