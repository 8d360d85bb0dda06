"""Fleets that fly random tasks for ever, on as many cores as pay their way."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.outcome import FLYING
from uav_rl_policy.action import action_scale
from uav_training.course import Course
from uav_training.evaluation import usable_cores
from uav_training.fleet import Fleet, needs_scans
from uav_training.flight import DRAW

# Vehicles that a thread needs before its work outweighs waking it: with sectors alone, and with scans.
_LIGHT_SHARE, _HEAVY_SHARE = 512, 32


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(usable_cores())


def training_config(config: Config) -> Config:
    """The configuration as the environment flies it: brake and map as `train` has them."""
    return config.changed({"sim.brake": config.train.brake, "mission.use_map": config.train.use_map})


class Squadron:
    """`count` vehicles, split over threads. The flights do not depend on the split."""

    def __init__(
        self,
        config: Config,
        course: Course,
        count: int,
        threads: int | None = None,
        make_fleet: Callable[..., Fleet] = Fleet,
    ) -> None:
        config, observation = training_config(config), config.train.observation
        share = _HEAVY_SHARE if needs_scans(config, observation) else _LIGHT_SHARE
        parts = max(min(threads or usable_cores(), count // share), 1)
        edges = np.linspace(0, count, parts + 1).astype(int)
        self.count = count
        self.spans = [slice(first, end) for first, end in zip(edges, edges[1:])]
        self.fleets = [
            make_fleet(config, course, s.stop - s.start, observation, action_scale(config)) for s in self.spans
        ]

    def gather(self, name: str) -> Array:
        """A copy of one of the fleets' arrays, for all the vehicles."""
        return np.concatenate([getattr(fleet, name) for fleet in self.fleets])

    def set_difficulty(self, share: float) -> None:
        """Draw only from this share of the tasks, easiest first."""
        for fleet in self.fleets:
            fleet.tasks = fleet.course.tasks[: max(round(share * len(fleet.course.tasks)), 1)]

    def reset(self, rng: np.random.Generator) -> None:
        streams = rng.integers(0, 2**63, self.count)
        for fleet, span in zip(self.fleets, self.spans):
            fleet.flights["rng"], fleet.orders[:] = streams[span], DRAW
        self.restart()

    def restart(self) -> None:
        """Start a new flight wherever the last step ended one."""
        self._each(lambda fleet, span: fleet.restart())

    def step(self, actions: Array) -> None:
        """Step every vehicle. One whose flight ended, unless restarted, spends this step starting anew."""
        actions = checked_actions(actions, self.count)

        def step_fleet(fleet: Fleet, span: slice) -> None:
            fleet.step(actions[span])
            fleet.orders[fleet.outcomes != FLYING] = DRAW

        self._each(step_fleet)

    def _each(self, work: Callable[[Fleet, slice], None]) -> None:
        others = [_pool(os.getpid()).submit(work, *pair) for pair in zip(self.fleets[1:], self.spans[1:])]
        work(self.fleets[0], self.spans[0])
        for other in others:
            other.result()


def checked_actions(actions: Array, count: int) -> Array:
    """Compiled code checks no bounds, so the shape is checked here."""
    actions = np.ascontiguousarray(actions, np.float32)
    if actions.size != 2 * count:
        raise ValueError(f"expected {count} action(s) of 2 numbers, got an array of shape {actions.shape}")
    return actions.reshape(count, 2)
