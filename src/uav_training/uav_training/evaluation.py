"""Flying every task of a course once, and scoring the flights."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import count as counter
from threading import Event
from typing import Any

import numpy as np

from uav_core import outcome
from uav_core.config import FRAME_PERIOD, Config
from uav_core.kernel import Array
from uav_rl_policy.policy import Policy
from uav_training.course import Course
from uav_training.fleet import Fleet

REFERENCE_SPEED = 3.5  # m/s: `time_ratio` is flight time over `shortest` at this speed
_BATCH = 48  # vehicles a thread: enough to hide Python's share, few enough that their maps stay in cache

EPISODE = np.dtype([("outcome", "i8"), ("steps", "i8"), ("return", "f8")])
# True positions in the world's frame, and the fused command that led there.
TRACE = np.dtype([("episode", "i8")] + [(name, "f8") for name in ("t", "x", "y", "yaw", "speed", "yaw_rate")])


@dataclass(frozen=True)
class Evaluation:
    course: Course
    episodes: Array  # of EPISODE, one for each task
    trace: Array  # of TRACE, by episode and time; empty unless asked for

    def summary(self) -> dict[str, Any]:
        outcomes, steps, returns = (self.episodes[name] for name in ("outcome", "steps", "return"))
        reached = outcomes == outcome.REACHED
        rate = np.bincount(outcomes, minlength=len(outcome.OUTCOMES)) / len(outcomes)
        shortest = self.course.tasks["mission"]["shortest"]
        scored = reached & (shortest > 0)
        lost = np.isin(outcomes, (outcome.COLLISION, outcome.OUT_OF_BOUNDS))
        return {
            "episodes": len(outcomes),
            "success_rate": float(rate[outcome.REACHED]),
            "collision_rate": float(rate[outcome.COLLISION]),
            "out_of_bounds_rate": float(rate[outcome.OUT_OF_BOUNDS]),
            "timeout_rate": _mean(~reached & ~lost),
            "gave_up_rate": float(rate[outcome.UNREACHABLE] + rate[outcome.NOT_FOUND]),
            "loss_rate": _mean(lost),
            "mean_steps": _mean(steps[reached]),
            "mean_time": _mean(steps[reached] * FRAME_PERIOD),
            "time_ratio": _mean(steps[scored] * FRAME_PERIOD * REFERENCE_SPEED / shortest[scored]),
            "mean_return": _mean(returns),
            "mean_step_reward": _mean(returns / max(steps.mean(), 1)),
        }


def _mean(values: Array) -> float | None:
    """None where there is nothing to average, or it was not measured."""
    return float(values.mean()) if len(values) and not np.isnan(values).any() else None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def evaluate(
    config: Config,
    course: Course,
    policy: Policy,
    *,
    trace: bool = False,
    threads: int | None = None,
    vehicles: int | None = None,
    make_fleet: Callable[..., Fleet] = Fleet,
) -> Evaluation:
    """Fly each task once. The result does not depend on the number of threads or vehicles."""
    total = len(course.tasks)
    threads = 1 if vehicles else min(threads or usable_cores(), -(-total // 8))
    # With maps, flights differ much in cost, so threads take a few at a time to finish together.
    size = vehicles or (
        min(_BATCH, -(-total // (2 * threads))) if config.mission.use_map else min(8 * _BATCH, -(-total // threads))
    )
    episodes, queue, stopping = np.zeros(total, EPISODE), counter(), Event()
    pieces = [np.zeros(0, TRACE)]

    def work() -> None:
        with closing(make_fleet(config, course, size, policy.observation, policy.scale)) as fleet:
            fly(fleet)

    def fly(fleet: Fleet) -> None:
        flying, idle = np.zeros(size, np.int64), np.arange(size)
        while not stopping.is_set():
            for slot in idle:
                task = next(queue)
                if task < total:
                    flying[slot] = fleet.orders[slot] = task
            fleet.step(np.ascontiguousarray(policy.act(fleet.observations), np.float32))
            if not fleet.due.any():
                return
            if trace:
                pieces.append(_trace_rows(fleet, flying))
            idle = np.flatnonzero(fleet.due & (fleet.outcomes != outcome.FLYING))
            for slot in idle:
                flight = fleet.flights[slot]
                episodes[flying[slot]] = (flight["outcome"], flight["steps"], flight["returns"].sum())

    with ThreadPoolExecutor(threads) as pool:
        try:
            others = [pool.submit(work) for _ in range(threads - 1)]
            work()
            for other in others:
                other.result()
        finally:
            stopping.set()
    rows = np.concatenate(pieces)
    return Evaluation(course, episodes, rows[np.argsort(rows["episode"], kind="stable")])


def _trace_rows(fleet: Fleet, episodes: Array) -> Array:
    flights, due = fleet.flights, fleet.due
    rows = np.zeros(np.count_nonzero(due), TRACE)
    rows["episode"], rows["t"] = episodes[due], flights["steps"][due] * FRAME_PERIOD
    for name in ("x", "y", "yaw"):
        rows[name] = flights["body"][name][due]
    rows["speed"], rows["yaw_rate"] = flights["commands"][due, 2].T
    return rows
