"""An evaluation episode as the moments of an animation."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.outcome import FLYING
from uav_mission.search.coverage import as_occupancy
from uav_rl_policy.policy import Policy
from uav_sim.batch.flight import fence_of, odometry
from uav_sim.batch.search import SearchSim
from uav_sim.batch.simulator import BatchSim
from uav_sim.batch.tasks import TaskSet
from uav_sim.dynamics import attitude
from uav_sim.outlines import outlines
from uav_sim.render import render_depth
from uav_viz.animation import Grid, Moment, Moments
from uav_viz.shapes import COMMAND_COLOURS


def episode_moments(config: Config, task_set: TaskSet, policy: Policy, make_batch: Callable[..., BatchSim]) -> Moments:
    """Fly the first task."""
    batch = make_batch(config, task_set, 1, policy.observation, policy.scale)
    batch.reset_tasks[0] = 0
    batch.restart()
    while batch.outcomes[0] == FLYING:
        batch.step(np.ascontiguousarray(policy.act(batch.observations), np.float32))
        yield odometry(batch.flights[0])[1:4], partial(moment_of, batch)


def _grid(cells: Array, corner: Array, size: float) -> Grid:
    x, y = corner.tolist()
    return cells, (x, x + len(cells) * size, y, y + len(cells) * size)


def moment_of(batch: BatchSim) -> Moment:
    """Of the batch's first vehicle."""
    config, flight, navigator = batch.config, batch.flights[0], batch.navigator
    body, motion, obstacles = flight["body"], odometry(flight), batch.task_set.scene.obstacles
    x, y, _, goal_x, goal_y, _ = flight["task"]["mission"].item()
    position = np.array([body["x"], body["y"], config.vehicle.altitude])
    near = np.hypot(obstacles["x"] - body["x"], obstacles["y"] - body["y"]) - obstacles["radius"] < 150
    occupied = coverage = None
    if navigator:
        occupied = _grid(
            (navigator.evidence[0] > 0) * np.int8(100), navigator.guides[0]["origin"], config.mission.map_resolution
        )
    if isinstance(batch, SearchSim):
        placing = batch.searcher.states[0]["grid"]
        coverage = _grid(as_occupancy(batch.searcher.cells[0]), placing[:2], placing[2])
    return Moment(
        motion.t,
        motion[1:4],
        batch.scan_of(0),
        dict(zip(COMMAND_COLOURS, flight["commands"].tolist())),
        {
            name: render_depth(obstacles, motion.t, c, position, attitude(body))
            for name, c in config.cameras.fitted().items()
        },
        (goal_x - x, goal_y - y),
        navigator.route(0) if navigator else None,
        fence_of(batch.task_set.scene.grids[0], flight),
        occupied,
        coverage,
        [outline - (x, y) for outline in outlines(obstacles[near], motion.t)],
    )
