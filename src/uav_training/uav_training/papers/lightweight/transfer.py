"""Testing an agent: in the light environment, or flown over AirSim's protocol."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing

import numpy as np

from uav_control.tracking import climb_rate
from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.motion import Point
from uav_core.outcome import COLLISION, FLYING, REACHED
from uav_training.airsim_scene import AirsimScene
from uav_training.papers.lightweight.arena import Arena
from uav_training.papers.lightweight.maps import KINDS

Agent = Callable[[Arena], Array]  # it may read only `observations` and `before`
_LEAD = 2.0  # AirSim takes about a step to reach a new velocity, so each change is asked for this many times over


def _maps(task: str, episodes: int, stream: tuple[int, ...], moving: bool) -> Arena:
    """As in the paper's tests, the kind of map changes after every episode."""
    arena, rng = Arena(task, episodes), np.random.default_rng(stream)
    for index in range(episodes):
        arena.reset(index, index % len(KINDS), rng, moving)
    return arena


def light_success(agent: Agent, task: str, episodes: int, stream: tuple[int, ...], moving: bool = False) -> float:
    arena, rng = _maps(task, episodes, stream, moving), np.random.default_rng((*stream, 1))
    outcomes = np.full(episodes, FLYING)
    while (outcomes == FLYING).any():
        arena.step(agent(arena), rng)
        outcomes = np.where(outcomes == FLYING, arena.agents["outcome"], outcomes)
    return float(np.mean(outcomes == REACHED))


def transferred_success(
    config: Config, agent: Agent, task: str, episodes: int, stream: tuple[int, ...], moving: bool = False
) -> float:
    """On the server that `config` names. The agent reads true positions, and each step is one moveByVelocity."""
    maps, arena, reached = _maps(task, episodes, stream, moving), Arena(task, 1), 0
    with closing(AirsimScene(config)) as stage:
        for index in range(episodes):
            arena.agents[0] = maps.agents[index]
            arena.obstacles[0] = maps.obstacles[index]
            arena.observations[0] = maps.observations[index]
            arena.before[0] = maps.before[index]
            stage.furnish(arena.obstacles[0, :0])
            stage.place(Point(0.0, 0.0, config.vehicle.altitude), 0.0)
            stage.furnish(arena.obstacles[0, : arena.agents["count"][0]])
            reached += _fly(stage, arena, agent) == REACHED
    return float(reached / episodes)


def _fly(stage: AirsimScene, arena: Arena, agent: Agent) -> int:
    me, state = arena.agents[0], stage.client.read().state
    while me["outcome"] == FLYING:
        east, north = state.velocity[:2] + _LEAD * (arena.intend(agent(arena))[0] - state.velocity[:2])
        velocity = (east, north, climb_rate(stage.config, state.position[2], stage.config.vehicle.altitude) / 2)
        state = stage.run(lambda velocity=velocity: stage.client.move(velocity, 0.0, 1.0), 1, 1.0)  # type: ignore[misc]
        arena.jump(state.position[None, :2] - (me["x"], me["y"]))
        stage.move_patrols(float(me["steps"]))
        if stage.layer.collision:
            return COLLISION
    return me["outcome"]
