"""The stages of a step that every simulated flight goes through, as compiled loops over a batch."""

from __future__ import annotations

from uav_apf.field import apf_command
from uav_control.tracking import velocity_setpoint
from uav_core.config import CONTROL_PERIOD, FRAME_PERIOD, Config
from uav_core.geometry import inside, length
from uav_core.jit import compiled
from uav_core.kernel import Array, Record, kernel
from uav_core.outcome import COLLISION, FLYING, OUT_OF_BOUNDS, REACHED, TIMEOUT
from uav_core.scan import SECTORS
from uav_core.timeouts import stale_after
from uav_fusion.blend import blend, limit
from uav_rl_policy.action import ActionScale, action_to_command
from uav_rl_policy.observation import observe_paper, observe_sectors
from uav_sim.batch.flight import DRAW, KEEP, QUEUE, bounds_of, odometry, start
from uav_sim.dynamics import advance, advance_ideal
from uav_sim.noise import normal, uniform
from uav_sim.scene import Scene, clearance, touches
from uav_sim.sensors import sense_sectors

_TICKS = round(FRAME_PERIOD / CONTROL_PERIOD)


@kernel
def under_way(flight: Record) -> bool:
    return flight["outcome"] == FLYING and flight["reset_task"] == KEEP


@kernel
def waypoint_distance(flight: Record) -> float:
    motion = odometry(flight)
    return length(flight["waypoint"][0] - motion.x, flight["waypoint"][1] - motion.y)


@kernel
def lose_frame(config: Config, flight: Record) -> None:
    lost = config.sim.frame_loss > 0 and flight["steps"] > 0 and uniform(flight) < config.sim.frame_loss
    flight["lost"] = flight["lost"] + 1 if lost else 0


@compiled
def command(configs: Array, flights: Array, actions: Array, scale: ActionScale) -> None:
    """What the policy, APF and fusion nodes make of each action, short of the brake."""
    config = configs[0]
    for index in range(len(flights)):
        flight = flights[index]
        commands, action = flight["commands"], (float(actions[index, 0]), float(actions[index, 1]))
        flight["jerk"] = (action[0] - flight["action"][0]) ** 2 + (action[1] - flight["action"][1]) ** 2
        flight["action"][0], flight["action"][1] = action
        stale = flight["lost"] * FRAME_PERIOD > stale_after(config.safety.timeout, FRAME_PERIOD)
        if stale or flight["hold"] or not action[0] + action[1] < 1e30:
            commands[:] = 0.0
        elif flight["lost"] == 0:
            policy = action_to_command(
                config, scale, action, odometry(flight), (flight["waypoint"][0], flight["waypoint"][1])
            )
            apf = apf_command(config, flight["sectors"], policy[0], policy[1])
            commands[0, 0], commands[0, 1] = policy
            commands[1, 0], commands[1, 1] = apf
            commands[2, 0], commands[2, 1] = limit(config, blend(config, policy, apf), commands[2, 0], FRAME_PERIOD)


@kernel
def _fly(config: Config, flight: Record) -> None:
    """Move the body through one frame period, under the commands that have reached it."""
    queue, steps, body = flight["queue"], flight["steps"], flight["body"]
    queue[steps % QUEUE, 0], queue[steps % QUEUE, 1] = flight["commands"][2, 0], flight["commands"][2, 1]
    if config.sim.ideal:
        advance_ideal(body, queue[steps % QUEUE, 0], queue[steps % QUEUE, 1], FRAME_PERIOD)
        return
    for tick in range(_TICKS):
        slot = (steps * _TICKS + tick - flight["delay"]) // _TICKS % QUEUE
        setpoint = velocity_setpoint(config, odometry(flight), queue[slot, 0], queue[slot, 1])
        advance(body, setpoint, queue[slot, 1], CONTROL_PERIOD, flight["response"], 0.0)


@kernel
def judge(config: Config, scene: Scene, flight: Record, x: float, y: float, goal_counts: bool) -> None:
    """Count a step that began at (x, y), and decide whether it ended the flight."""
    body, task = flight["body"], flight["task"]
    flight["steps"] += 1
    t = flight["steps"] * FRAME_PERIOD
    path = (t - FRAME_PERIOD, x, y), (t, body["x"], body["y"])
    miss = length(task["mission"]["goal_x"] - body["x"], task["mission"]["goal_y"] - body["y"])
    if config.reward.mover > 0:
        flight["mover_distance"] = clearance(
            scene, task["world"], t, body["x"], body["y"], config.vehicle.altitude, config.reward.safe_distance, True
        )
    if touches(scene, task["world"], path[0], path[1], config.vehicle.altitude, config.vehicle.radius):
        flight["outcome"] = COLLISION
    elif not inside(bounds_of(scene.grids[task["world"]]), body["x"], body["y"]):
        flight["outcome"] = OUT_OF_BOUNDS
    elif miss <= config.mission.goal_radius and goal_counts:
        flight["outcome"] = REACHED
    elif t >= task["time_limit"] - 1e-6:
        flight["outcome"] = TIMEOUT


@compiled
def move(
    configs: Array, scene: Scene, flights: Array, tasks: Array, goal_counts: Array, advancing: bool, stepped: Array
) -> None:
    """Start the flights that are due a reset and, if `advancing`, fly the rest. Mark in `stepped` those that changed.

    Reaching the goal counts only for flights that are `goal_counts` it; a search must detect its target first.
    """
    config = configs[0]
    for index in range(len(flights)):
        flight = flights[index]
        order, body = flight["reset_task"], flight["body"]
        stepped[index] = order != KEEP or (advancing and flight["outcome"] == FLYING)
        if order != KEEP:
            start(config, flight, tasks[int(uniform(flight) * len(tasks)) if order == DRAW else order])
        elif stepped[index]:
            x, y, before = body["x"], body["y"], waypoint_distance(flight)
            _fly(config, flight)
            flight["gained"] = before - waypoint_distance(flight)
            error = config.sim.odometry_drift * length(body["x"] - x, body["y"] - y)
            flight["drift"][0] += error * flight["drift"][2]
            flight["drift"][1] += error * flight["drift"][3]
            judge(config, scene, flight, x, y, goal_counts[index])


@compiled
def sense(configs: Array, scene: Scene, flights: Array, view: tuple[float, float], stepped: Array) -> None:
    config = configs[0]
    for index in range(len(flights)):
        flight = flights[index]
        if stepped[index]:
            lose_frame(config, flight)
        if stepped[index] and flight["lost"] == 0:
            sectors = flight["sectors"]
            sense_sectors(
                config, scene, flight["task"]["world"], flight["steps"] * FRAME_PERIOD, flight["body"], view, sectors
            )
            for sector in range(SECTORS if config.sim.depth_noise > 0 else 0):
                sectors[sector, 0] *= 1 + config.sim.depth_noise * normal(flight)


@compiled
def observe(configs: Array, flights: Array, paper: bool, stepped: Array, observations: Array, outcomes: Array) -> None:
    """The observation as far as sectors give it."""
    config = configs[0]
    for index in range(len(flights)):
        flight = flights[index]
        outcomes[index] = flight["outcome"]
        if stepped[index] and flight["lost"] == 0:
            waypoint = (flight["waypoint"][0], flight["waypoint"][1])
            if paper:
                observe_paper(config, odometry(flight), waypoint, flight["sectors"], observations[index])
            else:
                observe_sectors(config, odometry(flight), waypoint, flight["sectors"], observations[index])
