"""Some worlds, and the tasks to fly in them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.settings.cameras import FURTHEST_MOUNT
from uav_sim.batch.flight import Task
from uav_sim.catalogue import EVALUATION, FAMILIES, TRAINING, load_world
from uav_sim.missions import listed_missions, missions_for, random_missions
from uav_sim.scene import Scene, build_scene
from uav_sim.world import World

_TASKS = 8192  # in a set to train on
_THINNED = (0.2, 0.4, 0.6, 0.8)  # shares of a fixed world's obstacles that a curriculum begins with


@dataclass(frozen=True)
class TaskSet:
    worlds: Sequence[World]
    scene: Scene
    tasks: Array  # of Task

    @property
    def extent(self) -> float:
        """The longest side of any world's bounds (m)."""
        return max(max(w.bounds[2] - w.bounds[0], w.bounds[3] - w.bounds[1]) for w in self.worlds)


def make_task_set(config: Config, worlds: Sequence[World], missions: Sequence[Array]) -> TaskSet:
    tasks = Task.zeros(sum(map(len, missions)))
    tasks["mission"] = np.concatenate(missions)
    tasks["world"] = np.repeat(np.arange(len(worlds)), [len(part) for part in missions])
    tasks["time_limit"] = config.mission.time_limit or np.array([w.time_limit for w in worlds])[tasks["world"]]
    reach = max(config.perception.max_range, config.vehicle.radius + FURTHEST_MOUNT)
    return TaskSet(worlds, build_scene(worlds, reach), tasks)


def evaluation_tasks(config: Config, world: World, episodes: int | None, seed: int) -> TaskSet:
    return repeatable(make_task_set(config, [world], [missions_for(world, config, episodes, seed)]), seed)


def repeatable(task_set: TaskSet, seed: int) -> TaskSet:
    """Give each task its own random numbers, so that it flies the same whatever is flown beside it."""
    task_set.tasks["seed"] = np.random.default_rng((seed, EVALUATION, 2)).integers(1, 2**63, len(task_set.tasks))
    return task_set


def training_tasks(
    config: Config, source: str | Path | World, seed: int, stream: int, tasks: int = _TASKS, listed: bool = False
) -> TaskSet:
    """Random missions in a world, or in several named with commas between them.

    A family gives `train.worlds` different worlds. The tasks are in order of difficulty, for the curriculum.
    Missions that a file lists are for evaluation, and are used only if `listed` is set.
    """
    rng = np.random.default_rng((seed, stream))
    names = source.split(",") if isinstance(source, str) and not Path(source).exists() else [source]
    graded = []
    for name in names:
        family = FAMILIES.get(str(name).strip().lower())
        levels = np.linspace(1, 0.2, config.train.worlds) ** 0.5 if family else [1.0]
        for level in levels:
            world = family(rng, level) if family else load_world(name.strip() if isinstance(name, str) else name)
            count = -(-tasks // (len(names) * len(levels)))
            own = listed and len(world.missions)
            missions = listed_missions(world, config) if own else random_missions(world, config, count, rng)
            graded.append((level, world, missions))
        if config.train.curriculum and stream == TRAINING and not family:
            shuffled = rng.permutation(world.obstacles)
            graded += [(s, replace(world, obstacles=shuffled[: round(s * len(shuffled))]), missions) for s in _THINNED]
    graded.sort(key=lambda entry: entry[0])
    return make_task_set(config, [entry[1] for entry in graded], [entry[2] for entry in graded])
