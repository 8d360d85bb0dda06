"""What the policy, APF and fusion nodes make of each action."""

from __future__ import annotations

import math

from uav_apf.field import apf_command
from uav_core.config import FRAME_PERIOD, Config
from uav_core.jit import compiled
from uav_core.kernel import Array, kernel, store
from uav_core.motion import STOP, bounds_from, command_from, point_of
from uav_core.outcome import FLYING
from uav_core.timeouts import stale_after
from uav_fusion.step import Inputs, fuse, unbraked
from uav_perception.space import Spaces, space_of
from uav_rl_policy.action import ActionScale, action_of, action_to_command
from uav_sim.batch.flight import KEEP, Flight, odometry


@kernel
def _take_action(config: Config, flight: Flight, row: Array, scale: ActionScale, blind: bool) -> bool:
    """Whether there is a new command to fuse. If not, the last one stands until the watchdog stops the vehicle."""
    action = action_of(row)
    flight.jerk = 0.0
    for column, value in enumerate(action):
        flight.jerk += (value - flight.action[column]) ** 2
        flight.action[column] = value
    stale = flight.lost * FRAME_PERIOD > stale_after(config.safety.timeout, FRAME_PERIOD)
    if stale or blind or not math.isfinite(action[0] + action[1] + action[2]):
        store(flight.fusion.sent, STOP)
        flight.fusion.interrupted = True
        return False
    if flight.lost > 0 or flight.outcome != FLYING or flight.reset_task != KEEP:
        return False
    policy = action_to_command(config, scale, action, odometry(flight), point_of(flight.waypoint))
    store(flight.policy, policy)
    store(flight.apf, apf_command(config, flight.sectors, policy))
    return True


@kernel
def _inputs(flight: Flight) -> Inputs:
    policy, apf, recovery = command_from(flight.policy), command_from(flight.apf), command_from(flight.recovery)
    return Inputs(policy, apf, recovery, flight.recovering, point_of(flight.waypoint), flight.hold)


@compiled
def command_unbraked(configs: Array, flights: Array, actions: Array, scale: ActionScale, blind: Array) -> None:
    config = configs[0]
    for index in range(len(flights)):
        flight = flights[index]
        if _take_action(config, flight, actions[index], scale, blind[index]):
            command = unbraked(
                config, flight.fusion, _inputs(flight), odometry(flight), bounds_from(flight.fence), FRAME_PERIOD
            )
            store(flight.fusion.sent, command)


@compiled
def command(configs: Array, flights: Array, actions: Array, scale: ActionScale, blind: Array, spaces: Spaces) -> None:
    config = configs[0]
    for index in range(len(flights)):
        flight = flights[index]
        if _take_action(config, flight, actions[index], scale, blind[index]):
            space, fence = space_of(spaces, index), bounds_from(flight.fence)
            flight.limit = fuse(config, flight.fusion, space, _inputs(flight), odometry(flight), fence, FRAME_PERIOD)
