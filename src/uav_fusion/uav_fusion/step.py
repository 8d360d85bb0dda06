"""Fusion's step: from a frame's commands to the one that is flown."""

from __future__ import annotations

import math
from typing import NamedTuple

from uav_core.config import FRAME_PERIOD, Config
from uav_core.geometry import clip, length
from uav_core.jit import compiled
from uav_core.kernel import Array, kernel, store
from uav_core.motion import STOP, Bounds, Command, Motion, Point, has_heights, point_of
from uav_core.struct import Struct
from uav_fusion.blend import blend, limit, limit_turn
from uav_fusion.brake import Conditions, brake
from uav_perception.free_space import follow_take_off
from uav_perception.slicing import gradient_to
from uav_perception.space import Space, Spaces, space_of
from uav_perception.sweep import GEOFENCE, squeeze_radius

_CLIMB_LEAD = 0.2  # m/s: the climb follows the real speed, and not the commanded one, within this


class Inputs(NamedTuple):
    policy: Command
    apf: Command
    recovery: Command  # the mission's; it stands in for the other two while `recovering`
    recovering: bool
    waypoint: Point
    hold: bool  # stay still


class FusionState(Struct):
    wanted: Command  # the last command, before the brake
    sent: Command  # and after it
    t: float  # s: of its frame
    interrupted: bool  # by a stop that did not come through here


@kernel
def unbraked(
    config: Config, state: FusionState, inputs: Inputs, motion: Motion, fence: Bounds, period: float
) -> Command:
    """Blend and limit, and add the climb."""
    last_speed, dt = state.sent.speed, clip(motion.t - state.t, 0.0, max(period, FRAME_PERIOD))
    forward = clip(motion.vx * math.cos(motion.yaw) + motion.vy * math.sin(motion.yaw), 0.0, config.limits.max_speed)
    if state.interrupted:  # go on from the speed that is left, rather than brake to a halt first
        last_speed = forward
    elif config.limits.haste > 0 and state.sent.speed < state.wanted.speed:  # and so after the brake, at speed
        last_speed = max(last_speed, forward)
    state.t, state.interrupted = motion.t, False
    if inputs.hold:
        return STOP
    if inputs.recovering:
        return limit(config, inputs.recovery, 0.0, last_speed, dt)
    speed, yaw_rate, climb = limit(
        config, blend(config, inputs.policy, inputs.apf), config.limits.min_speed, last_speed, dt
    )
    pace = min(speed, length(motion.vx, motion.vy) + _CLIMB_LEAD)
    if math.isnan(inputs.waypoint.z) and not has_heights(fence):
        climb = 0.0
    elif climb == 0:
        climb = gradient_to(config, motion, inputs.waypoint) * pace
    else:  # no steeper than a route: beyond that, the cameras and the brake's model of a stop both fail
        climb = clip(climb, -config.limits.gradient * pace, config.limits.gradient * pace)
    return Command(speed, yaw_rate, clip(climb, -config.control.max_climb_rate, config.control.max_climb_rate))


@kernel
def fuse(
    config: Config, state: FusionState, space: Space, inputs: Inputs, motion: Motion, fence: Bounds, period: float
) -> int:
    """Set `state.sent` for the frame that `space` last took in, and return what limited it."""
    follow_take_off(config, space.free.history, motion, state.sent.climb)
    wanted = unbraked(config, state, inputs, motion, fence, period)
    if space.summary.level_only:  # a level scanner shows nothing of what is above and below
        wanted = Command(wanted.speed, wanted.yaw_rate, 0.0)
    radius = squeeze_radius(config, space, point_of(motion)) if inputs.recovering else config.clear_radius
    command, reason = brake(config, space, Conditions(motion, fence, period, radius), wanted)
    if reason == GEOFENCE and not inputs.recovering:  # the APF knows nothing of the fence, and would push into it
        command = Command(command.speed, limit_turn(config, command.speed, inputs.policy.yaw_rate), command.climb)
    store(state.wanted, wanted)
    store(state.sent, command)
    return reason


@compiled
def fuse_one(
    configs: Array, state: FusionState, spaces: Spaces, inputs: Inputs, motion: Motion, fence: Bounds, period: float
) -> int:
    return fuse(configs[0], state, space_of(spaces, 0), inputs, motion, fence, period)
