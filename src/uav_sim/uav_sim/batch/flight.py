"""The state of one simulated flight, and how it starts."""

from __future__ import annotations

import math
from typing import Annotated

import numpy as np

from uav_control.tracking import Tracker
from uav_core.config import CONTROL_PERIOD, FRAME_PERIOD, Config
from uav_core.kernel import Array, kernel, store
from uav_core.motion import Bounds, Command, Motion, Point, minus, shift_bounds
from uav_core.scan import SECTORS
from uav_core.struct import Struct, tuple_dtype
from uav_fusion.step import FusionState
from uav_sim.dynamics import Body
from uav_sim.noise import Stream, uniform
from uav_sim.world import MissionSpec

QUEUE = 8  # commands remembered, for the longest latency
KEEP, DRAW = -1, -2  # a `reset_task` that says to fly on, and one that says to start a task drawn at random


class Task(Struct):
    mission: MissionSpec
    world: int
    time_limit: float  # s
    seed: np.uint64  # any but 0 fixes the flight's random numbers


class Flight(Struct):
    body: Body  # the truth, in the world's frame
    task: Task
    noise: Stream
    steps: int
    outcome: int
    reset_task: int  # the task to start at the next move, or KEEP or DRAW
    response: float
    delay: int  # control periods from a frame to its command
    origin: Point  # of odom, in the world's frame; odometry's drift moves it
    drift_bearing: float
    lost: int  # frames missed in a row
    hold: bool
    recovering: bool
    waypoint: Point  # in odom, as is the fence
    fence: Bounds
    sectors: Annotated[Array, "f8", (SECTORS, 3)]
    action: Annotated[Array, "f8", 3]
    policy: Command
    apf: Command
    recovery: Command
    fusion: FusionState
    limit: int  # what the brake last said
    queue: Annotated[Array, tuple_dtype(Command), QUEUE]
    tracker: Tracker
    gained: float  # m nearer the waypoint in the last step
    jerk: float
    mover_distance: float  # to the nearest one, seen or not, up to `reward.safe_distance`


_BLANK = Flight.zeros(1)


@kernel
def start(config: Config, flights: Array, index: int, task: Task, bounds: Bounds) -> None:
    """The vehicle hovers at the task's start, which is `vehicle.altitude` above the origin of odom."""
    bits = task.seed if task.seed != 0 else flights[index].noise.bits
    flights[index] = _BLANK[0]
    flight, mission, sim = flights[index], task.mission, config.sim
    flight.task, flight.noise.bits, flight.reset_task = task, bits, KEEP
    flight.body.x, flight.body.y, flight.body.z = mission.start.x, mission.start.y, mission.start.z
    flight.body.yaw, flight.tracker.height, flight.fusion.t = mission.yaw, config.vehicle.altitude, -FRAME_PERIOD
    flight.response = sim.response * (1 + sim.response_spread * (2 * uniform(flight.noise) - 1))
    flight.delay = round((sim.latency + sim.latency_spread * uniform(flight.noise)) / CONTROL_PERIOD)
    flight.drift_bearing = 2 * math.pi * uniform(flight.noise)
    origin = Point(mission.start.x, mission.start.y, mission.start.z - config.vehicle.altitude)
    store(flight.origin, origin)
    store(flight.waypoint, minus(mission.goal, origin))
    store(flight.fence, shift_bounds(bounds, origin))


@kernel
def odometry(flight: Flight) -> Motion:
    """All that the pilot knows of where it is."""
    body, origin, t = flight.body, flight.origin, flight.steps * FRAME_PERIOD
    return Motion(
        t, body.x - origin.x, body.y - origin.y, body.z - origin.z, body.yaw, body.vx, body.vy, body.vz, body.yaw_rate
    )
