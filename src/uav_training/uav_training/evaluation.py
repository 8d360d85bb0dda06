"""Flying every task of a set once, and scoring the flights."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count as counter
from threading import Event
from typing import Any

import numpy as np

from uav_core import outcome
from uav_core.config import FRAME_PERIOD, Config
from uav_core.kernel import Array
from uav_rl_policy.policy import Policy
from uav_sim.batch.simulator import IMAGES, BatchSim, sensing_for
from uav_sim.batch.tasks import TaskSet
from uav_training.reward import Rewards

REFERENCE_SPEED = 3.5  # m/s: `time_ratio` is flight time over `shortest` at this speed
_BATCH = 48  # vehicles a thread: enough to hide Python's share, few enough that their maps stay in cache
_RENDERED_BATCH = 2

EPISODE = np.dtype([("outcome", "i8"), ("steps", "i8"), ("return", "f8")])
# True positions in the world's frame, and the fused command that led there.
TRACE = np.dtype([("episode", "i8")] + [(name, "f8") for name in ("t", "x", "y", "yaw", "speed", "yaw_rate", "z")])


@dataclass(frozen=True)
class Evaluation:
    task_set: TaskSet
    episodes: Array  # of EPISODE, one for each task
    trace: Array  # of TRACE, by episode and time; empty unless asked for

    def summary(self) -> dict[str, Any]:
        outcomes, steps, returns = (self.episodes[name] for name in ("outcome", "steps", "return"))
        reached = outcomes == outcome.REACHED
        rate = np.bincount(outcomes, minlength=len(outcome.OUTCOMES)) / len(outcomes)
        shortest = self.task_set.tasks["mission"]["shortest"]
        scored = reached & (shortest > 0)
        starts, goals = (self.task_set.tasks["mission"][end] for end in ("start", "goal"))
        lengths = np.where(shortest > 0, shortest, np.hypot(goals["x"] - starts["x"], goals["y"] - starts["y"]))
        lost = np.isin(outcomes, (outcome.COLLISION, outcome.OUT_OF_BOUNDS))
        return {
            "episodes": len(outcomes),
            "success_rate": float(rate[outcome.REACHED]),
            "success_interval": wilson_interval(int(reached.sum()), len(outcomes)),
            "collision_rate": float(rate[outcome.COLLISION]),
            "out_of_bounds_rate": float(rate[outcome.OUT_OF_BOUNDS]),
            "timeout_rate": _mean(~reached & ~lost),
            "gave_up_rate": float(rate[outcome.TIMEOUT + 1 :].sum()),
            "loss_rate": _mean(lost),
            "mean_steps": _mean(steps[reached]),
            "mean_time": _mean(steps[reached] * FRAME_PERIOD),
            "mean_speed": _mean(lengths[reached] / (steps[reached] * FRAME_PERIOD)),
            "time_ratio": _mean(steps[scored] * FRAME_PERIOD * REFERENCE_SPEED / shortest[scored]),
            "mean_return": _mean(returns),
            "mean_step_reward": _mean(returns / max(steps.mean(), 1)),
        }


def pooled(evaluations: Sequence[Evaluation]) -> Evaluation:
    """Several as one, to be scored together."""
    tasks = np.concatenate([each.task_set.tasks for each in evaluations])
    episodes = np.concatenate([each.episodes for each in evaluations])
    return Evaluation(replace(evaluations[0].task_set, tasks=tasks), episodes, np.zeros(0, TRACE))


def wilson_interval(successes: int, trials: int) -> list[float]:
    """The 95% interval of a rate."""
    z = 1.959964
    spread = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4)
    return [round((successes + z * z / 2 + side * spread) / (trials + z * z), 4) + 0.0 for side in (-1, 1)]


def _mean(values: Array) -> float | None:
    """None where there is nothing to average, or it was not measured."""
    return float(values.mean()) if len(values) and not np.isnan(values).any() else None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def evaluate(
    config: Config,
    task_set: TaskSet,
    policy: Policy,
    *,
    trace: bool = False,
    threads: int | None = None,
    vehicles: int | None = None,
    make_batch: Callable[..., BatchSim] = BatchSim,
) -> Evaluation:
    """Fly each task once. The result does not depend on the number of threads or vehicles."""
    total, rendering = len(task_set.tasks), sensing_for(config, task_set, policy.observation) == IMAGES
    threads = 1 if vehicles else min(threads or usable_cores(), -(-total // (1 if rendering else 8)))
    # With maps, flights differ much in cost, so threads take a few at a time to finish together.
    size = vehicles or (
        min(_BATCH, -(-total // (2 * threads))) if config.mission.use_map else min(8 * _BATCH, -(-total // threads))
    )
    size = vehicles or (min(size, _RENDERED_BATCH) if rendering else size)
    episodes, queue, stopping = np.zeros(total, EPISODE), counter(), Event()
    pieces = [np.zeros(0, TRACE)]

    def work() -> None:
        with closing(make_batch(config, task_set, size, policy.observation, policy.scale)) as batch:
            fly(batch)

    def fly(batch: BatchSim) -> None:
        flying, idle = np.zeros(size, np.int64), np.arange(size)
        rewards = Rewards(batch)
        while not stopping.is_set():
            for slot in idle:
                task = next(queue)
                if task < total:
                    flying[slot] = batch.reset_tasks[slot] = task
            batch.step(np.ascontiguousarray(policy.act(batch.observations), np.float32))
            rewards.update()
            if not batch.stepped.any():
                return
            if trace:
                pieces.append(_trace_rows(batch, flying))
            idle = np.flatnonzero(batch.stepped & (batch.outcomes != outcome.FLYING))
            for slot in idle:
                flight = batch.flights[slot]
                episodes[flying[slot]] = (flight["outcome"], flight["steps"], rewards.returns[slot].sum())

    with ThreadPoolExecutor(threads) as pool:
        try:
            others = [pool.submit(work) for _ in range(threads - 1)]
            work()
            for other in others:
                other.result()
        finally:
            stopping.set()
    rows = np.concatenate(pieces)
    return Evaluation(task_set, episodes, rows[np.argsort(rows["episode"], kind="stable")])


def _trace_rows(batch: BatchSim, episodes: Array) -> Array:
    flights, stepped = batch.flights, batch.stepped
    rows = np.zeros(np.count_nonzero(stepped), TRACE)
    rows["episode"], rows["t"] = episodes[stepped], flights["steps"][stepped] * FRAME_PERIOD
    for name in ("x", "y", "z", "yaw"):
        rows[name] = flights["body"][name][stepped]
    for name in ("speed", "yaw_rate"):
        rows[name] = flights["fusion"]["sent"][name][stepped]
    return rows
