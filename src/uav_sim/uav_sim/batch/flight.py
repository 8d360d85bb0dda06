"""The state of one simulated flight, and how it starts."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import CONTROL_PERIOD, FRAME_PERIOD, Config
from uav_core.geometry import shift_bounds
from uav_core.kernel import Bounds, Motion, Record, kernel
from uav_core.outcome import FLYING
from uav_core.scan import SECTORS
from uav_sim.dynamics import BODY
from uav_sim.noise import uniform
from uav_sim.world import MISSION

QUEUE = 8  # commands remembered, for the longest latency

# A mission with its world and time limit (s). A `seed` other than 0 fixes the flight's random numbers.
TASK = np.dtype([("mission", MISSION), ("world", "i8"), ("time_limit", "f8"), ("seed", "u8")])

FLIGHT = np.dtype(
    [
        ("body", BODY),  # the truth, in the world frame
        ("task", TASK),
        ("rng", "u8"),
        ("steps", "i8"),
        ("outcome", "i8"),
        ("reset_task", "i8"),  # the task to start at the next move: see KEEP and DRAW
        ("response", "f8"),
        ("delay", "i8"),  # control periods from a frame to its command
        ("drift", "f8", 4),  # the odometry's error east and north (m), and its direction
        ("lost", "i8"),  # frames missed in a row
        ("hold", "?"),
        ("waypoint", "f8", 2),  # in odom
        ("sectors", "f8", (SECTORS, 3)),
        ("action", "f8", 2),
        ("commands", "f8", (3, 2)),  # the policy's, the APF's and the fused one
        ("queue", "f8", (QUEUE, 2)),
        ("gained", "f8"),  # m nearer the waypoint in the last step
        ("jerk", "f8"),
        ("mover_distance", "f8"),  # to the nearest one, seen or not, up to `reward.safe_distance`
    ],
    align=True,
)
KEEP, DRAW = -1, -2  # reset_tasks: fly on, or start a task drawn at random


@kernel
def start(config: Config, flight: Record, task: Record) -> None:
    flight["task"] = task
    if task["seed"] != 0:
        flight["rng"] = task["seed"]
    mission, body, sim = task["mission"], flight["body"], config.sim
    body["x"], body["y"], body["yaw"] = mission["x"], mission["y"], mission["yaw"]
    body["vx"] = body["vy"] = body["ax"] = body["ay"] = body["yaw_rate"] = 0.0
    flight["steps"], flight["outcome"], flight["reset_task"], flight["lost"], flight["hold"] = 0, FLYING, KEEP, 0, False
    flight["response"] = sim.response * (1 + sim.response_spread * (2 * uniform(flight) - 1))
    flight["delay"] = round((sim.latency + sim.latency_spread * uniform(flight)) / CONTROL_PERIOD)
    direction = 2 * math.pi * uniform(flight)
    drift = flight["drift"]
    drift[0], drift[1], drift[2], drift[3] = 0.0, 0.0, math.cos(direction), math.sin(direction)
    flight["waypoint"][0], flight["waypoint"][1] = mission["goal_x"] - mission["x"], mission["goal_y"] - mission["y"]
    flight["action"][:] = 0.0
    flight["commands"][:] = 0.0
    flight["queue"][:] = 0.0


@kernel
def odometry(flight: Record) -> Motion:
    """All that the pilot knows of where it is."""
    body, mission = flight["body"], flight["task"]["mission"]
    x, y = body["x"] - mission["x"] + flight["drift"][0], body["y"] - mission["y"] + flight["drift"][1]
    return Motion(flight["steps"] * FRAME_PERIOD, x, y, body["yaw"], body["vx"], body["vy"], body["yaw_rate"])


@kernel
def bounds_of(grid: Record) -> Bounds:
    return grid["bounds"][0], grid["bounds"][1], grid["bounds"][2], grid["bounds"][3]


@kernel
def fence_of(grid: Record, flight: Record) -> Bounds:
    """The world's bounds in odom."""
    return shift_bounds(bounds_of(grid), flight["task"]["mission"]["x"], flight["task"]["mission"]["y"])
