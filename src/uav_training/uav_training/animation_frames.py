"""An evaluation episode as the moments of an animation."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.motion import command_from, point_of
from uav_core.outcome import FLYING
from uav_mission.maps import map_slice
from uav_mission.search.coverage import as_occupancy
from uav_rl_policy.policy import Policy
from uav_sim.batch.flight import odometry
from uav_sim.batch.search import SearchSim
from uav_sim.batch.simulator import BatchSim
from uav_sim.batch.tasks import TaskSet
from uav_sim.drawing import outlines
from uav_sim.dynamics import attitude
from uav_sim.render import render_depth
from uav_viz.animation import Grid, Moment, Moments
from uav_viz.shapes import COMMAND_COLOURS, pose_of


def episode_moments(config: Config, task_set: TaskSet, policy: Policy, make_batch: Callable[..., BatchSim]) -> Moments:
    """Fly the first task."""
    batch = make_batch(config, task_set, 1, policy.observation, policy.scale)
    batch.reset_tasks[0] = 0
    batch.restart()
    while batch.outcomes[0] == FLYING:
        batch.step(np.ascontiguousarray(policy.act(batch.observations), np.float32))
        yield pose_of(odometry(batch.flights[0])), partial(moment_of, batch)


def _grid(cells: Array, corner: Array, size: float) -> Grid:
    x, y = corner.tolist()
    return cells, (x, x + cells.shape[1] * size, y, y + cells.shape[0] * size)


def moment_of(batch: BatchSim) -> Moment:
    """Of the batch's first vehicle."""
    config, flight, navigators, scene = batch.config, batch.flights[0], batch.navigators, batch.task_set.scene
    body, motion, origin, world = flight.body, odometry(flight), np.array(flight.origin.item()), flight.task.world
    shapes, goal = batch.task_set.worlds[world].obstacles, flight.task.mission.goal.item() - origin
    near = np.hypot(shapes["x"] - body.x, shapes["y"] - body.y) - shapes["radius"] < 150
    near &= (shapes["bottom"] < body.z + config.clear_radius) & (shapes["top"] > body.z - config.clear_radius)
    occupied = coverage = None
    if navigators and config.mission.use_map:
        occupied = _grid(*map_slice(config, batch.spaces, point_of(motion)), config.mission.map_resolution)
    if isinstance(batch, SearchSim):
        placing = batch.searcher.states[0].grid
        coverage = _grid(as_occupancy(batch.searcher.cells[0]), placing[:2], placing[2])
    commands = (command_from(command) for command in (flight.policy, flight.apf, flight.fusion.sent))
    pose = (np.array(point_of(body)), attitude(body), world)
    return Moment(
        motion.t,
        pose_of(motion),
        motion.z,
        batch.scan_of(0),
        dict(zip(COMMAND_COLOURS, commands)),
        {name: render_depth(scene, motion.t, camera, *pose) for name, camera in config.cameras.fitted().items()},
        goal[~np.isnan(goal)].tolist(),
        navigators.route(0) if navigators else None,
        flight.fence.item(),
        occupied,
        coverage,
        [outline - origin[:2] for outline in outlines(shapes[near], motion.t)],
    )
