"""Flying each vehicle through one frame period, under the commands that have reached it."""

from __future__ import annotations

import math

from airsim_bridge.levelling import levelled
from uav_control.tracking import level_setpoint, track
from uav_core.config import CONTROL_PERIOD, FRAME_PERIOD, Config
from uav_core.jit import compiled
from uav_core.kernel import Array, kernel, store
from uav_core.motion import Point, command_from, level_distance, point_of
from uav_core.outcome import FLYING
from uav_core.settings.autopilots import AIRSIM
from uav_sim.autopilots import advance_as
from uav_sim.batch.flight import DRAW, KEEP, QUEUE, Flight, odometry, start
from uav_sim.batch.referee import judge
from uav_sim.dynamics import advance_ideal, advance_level, axes
from uav_sim.noise import uniform
from uav_sim.scene import Scene, clearance

_TICKS = round(FRAME_PERIOD / CONTROL_PERIOD)


@kernel
def waypoint_distance(flight: Flight) -> float:
    return level_distance(flight.waypoint, point_of(odometry(flight)))


@kernel
def _fly(config: Config, flight: Flight, level: bool) -> None:
    queue, steps, body = flight.queue, flight.steps, flight.body
    store(queue[steps % QUEUE], command_from(flight.fusion.sent))
    if config.sim.ideal:
        advance_ideal(body, flight.fusion.sent, FRAME_PERIOD)
        return
    for tick in range(_TICKS):
        command, motion = queue[(steps * _TICKS + tick - flight.delay) // _TICKS % QUEUE], odometry(flight)
        own = config.vehicle.model == AIRSIM
        if level and own:
            level_velocity = level_setpoint(config, flight.tracker, motion, command, CONTROL_PERIOD)
            advance_level(body, level_velocity, command.yaw_rate, CONTROL_PERIOD, flight.response)
        else:
            setpoint = track(config, flight.tracker, motion, command, CONTROL_PERIOD)
            setpoint = levelled(setpoint, motion, axes(body)[2]) if own else setpoint
            advance_as(config, body, setpoint, command.yaw_rate, CONTROL_PERIOD, flight.response, math.nan)


@compiled
def move(
    configs: Array,
    scene: Scene,
    flights: Array,
    tasks: Array,
    goal_counts: Array,
    level: bool,
    advancing: bool,
    stepped: Array,
) -> None:
    """Start the flights that are due a reset and, if `advancing`, fly the rest. `stepped` marks those that changed."""
    config = configs[0]
    for index in range(len(flights)):
        flight = flights[index]
        reset, body = flight.reset_task, flight.body
        stepped[index] = reset != KEEP or (advancing and flight.outcome == FLYING)
        if reset != KEEP:
            task = tasks[int(uniform(flight.noise) * len(tasks)) if reset == DRAW else reset]
            start(config, flights, index, task, scene.grids[task.world].bounds)
        elif stepped[index]:
            before, left = Point(body.x, body.y, body.z), waypoint_distance(flight)
            _fly(config, flight, level)
            here, flight.gained, flight.steps = (
                Point(body.x, body.y, body.z),
                left - waypoint_distance(flight),
                flight.steps + 1,
            )
            if config.sim.odometry_drift > 0:
                error = config.sim.odometry_drift * level_distance(before, here)
                flight.origin.x -= error * math.cos(flight.drift_bearing)
                flight.origin.y -= error * math.sin(flight.drift_bearing)
            t = flight.steps * FRAME_PERIOD
            if config.reward.mover > 0:
                flight.mover_distance = clearance(scene, flight.task.world, t, here, config.reward.safe_distance, True)
            flight.outcome = judge(config, scene, flight.task, before, here, t, goal_counts[index])
            lost = config.sim.frame_loss > 0 and uniform(flight.noise) < config.sim.frame_loss
            flight.lost = flight.lost + 1 if lost else 0
