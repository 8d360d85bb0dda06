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
from uav_sim.dynamics import attitude
from uav_sim.outlines import outlines
from uav_sim.render import render_depth
from uav_training.course import Course
from uav_training.fleet import Fleet
from uav_training.flight import fence_of, odometry
from uav_training.search import SearchFleet
from uav_viz.animation import Grid, Moment, Moments
from uav_viz.shapes import COMMAND_COLOURS


def episode_moments(config: Config, course: Course, policy: Policy, make_fleet: Callable[..., Fleet]) -> Moments:
    """Fly the course's first task."""
    fleet = make_fleet(config, course, 1, policy.observation, policy.scale)
    fleet.orders[0] = 0
    fleet.restart()
    while fleet.outcomes[0] == FLYING:
        fleet.step(np.ascontiguousarray(policy.act(fleet.observations), np.float32))
        yield odometry(fleet.flights[0])[1:4], partial(moment_of, fleet)


def _grid(cells: Array, corner: Array, size: float) -> Grid:
    x, y = corner.tolist()
    return cells, (x, x + len(cells) * size, y, y + len(cells) * size)


def moment_of(fleet: Fleet) -> Moment:
    """Of the fleet's first vehicle."""
    config, flight, navigator = fleet.config, fleet.flights[0], fleet.navigator
    body, motion, obstacles = flight["body"], odometry(flight), fleet.course.scene.obstacles
    x, y, _, goal_x, goal_y, _ = flight["task"]["mission"].item()
    position = np.array([body["x"], body["y"], config.vehicle.altitude])
    near = np.hypot(obstacles["x"] - body["x"], obstacles["y"] - body["y"]) - obstacles["radius"] < 150
    occupied = coverage = None
    if navigator:
        occupied = _grid(
            (navigator.evidence[0] > 0) * np.int8(100), navigator.guides[0]["origin"], config.mission.map_resolution
        )
    if isinstance(fleet, SearchFleet):
        placing = fleet.searcher.states[0]["grid"]
        coverage = _grid(as_occupancy(fleet.searcher.cells[0]), placing[:2], placing[2])
    return Moment(
        motion.t,
        motion[1:4],
        fleet.scan_of(0),
        dict(zip(COMMAND_COLOURS, flight["commands"].tolist())),
        {
            name: render_depth(obstacles, motion.t, c, position, attitude(body))
            for name, c in config.cameras.fitted().items()
        },
        (goal_x - x, goal_y - y),
        navigator.route(0) if navigator else None,
        fence_of(fleet.course.scene.grids[0], flight),
        occupied,
        coverage,
        [outline - (x, y) for outline in outlines(obstacles[near], motion.t)],
    )
