"""`uavnav eval`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from uav_bringup.commands.options import config_of
from uav_core.config import Config
from uav_core.documents import located, number
from uav_core.errors import UavnavError
from uav_core.files import new_file, replacing
from uav_core.kernel import Array
from uav_core.outcome import OUTCOMES
from uav_rl_policy.policy import load_policy
from uav_sim.batch.simulator import BatchSim
from uav_sim.batch.tasks import TaskSet, evaluation_tasks
from uav_sim.catalogue import load_world
from uav_training.evaluation import evaluate

_ROW = "%d,%.1f,%.4f,%.4f,%.4f,%.4f,%.4f,%s,%.4f\n"


def evaluate_policy(args: Namespace) -> dict[str, Any]:
    config = config_of(args)
    world, policy = load_world(args.world or "paper", args.seed), load_policy(config)
    table = new_file(args.trajectories) if args.trajectories else None
    task_set = evaluation_tasks(config, world, args.episodes, args.seed)
    if args.task == "search" and (args.ros or args.airsim):
        raise UavnavError("--task search runs in the fast simulator only; `uavnav search` flies one through the nodes")
    if args.ros:
        from uav_bringup.graph_evaluation import evaluate_in_graph

        flown = evaluate_in_graph(config, task_set, args.seed)
    elif args.airsim:
        from uav_training.airsim_episode import AirsimEpisode

        flown = evaluate(
            config,
            task_set,
            policy,
            trace=bool(table),
            vehicles=1,
            make_batch=partial(AirsimEpisode, address=args.airsim),
        )
    else:
        flown = evaluate(config, task_set, policy, trace=bool(table), make_batch=batch_for_task(args, config, task_set))
    if table:
        _write_table(table, flown.trace, flown.episodes["outcome"])
    return {"policy": config.policy.name, "world": world.name, "seed": args.seed, **flown.summary()}


def batch_for_task(args: Namespace, config: Config, task_set: TaskSet) -> Callable[..., BatchSim]:
    """For a search, this also gives the tasks a search's time."""
    if args.task == "goal":
        return BatchSim
    from uav_sim.batch.search import SearchSim, allow_search_time

    allow_search_time(config, task_set)
    with located("--last-known-radius"):
        return partial(SearchSim, hint_radius=number(args.last_known_radius, 0, 1e4))


def _write_table(path: Path, trace: Array, outcomes: Array) -> None:
    """`outcome` is on each episode's last row."""
    last = np.append(np.diff(trace["episode"]) > 0, True)
    endings = np.where(last, np.array(OUTCOMES)[outcomes[trace["episode"]]], "")
    with replacing(path) as partial_path, partial_path.open("w") as file:
        file.write(",".join((*(trace.dtype.names or ())[:-1], "outcome", "z")) + "\n")
        for first in range(0, len(trace), 10_000):
            rows = zip(trace[first : first + 10_000].tolist(), endings[first : first + 10_000].tolist())
            file.writelines(_ROW % (*row[:-1], ending, row[-1]) for row, ending in rows)
