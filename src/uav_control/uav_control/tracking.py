"""The velocity, position and height loops between `cmd_vel` and an autopilot that takes velocity setpoints.

An autopilot follows a bare setpoint slowly, slides 27° sideways in a turn, and may drift on a setpoint of zero. Asking
it for more than the wanted velocity makes the vehicle follow its nose, and at rest the position is held.
"""

from __future__ import annotations

from uav_core.config import Config
from uav_core.geometry import clip, length
from uav_core.kernel import direction, kernel
from uav_core.motion import Command, Motion, Point
from uav_core.struct import Struct

_SETTLED = 0.2  # m/s up or down
_COASTING = 1.5  # s after a climb, by when the height is held however the vehicle moves
_CREEP, _AT_REST = 0.2, 0.4  # m/s: the position is held under a command below the first, from a speed below the second
_LEAD = 0.3  # s of that speed that the vehicle still runs
_LEASH = 0.7  # m: the held place is dragged along beyond this, so that the vehicle never flies far back, blind
_STRONGEST_DRIFT = 1.5  # m/s


class Tracker(Struct):
    """In odom and SI units."""

    height: float  # the one that is held
    coasting: float  # s left for a climb to die away
    anchored: bool
    anchor_x: float  # the position that is held
    anchor_y: float
    drift_x: float  # the velocity that the vehicle has beyond its setpoint
    drift_y: float
    drift_z: float
    expected_x: float  # the acceleration that the setpoints should be giving by now
    expected_y: float
    vx: float  # at the last step
    vy: float


@kernel
def restart(tracker: Tracker, motion: Motion) -> None:
    """Hold the vehicle where it is, or where it comes to rest."""
    tracker.height, tracker.coasting, tracker.anchored = motion.z, _COASTING * (abs(motion.vz) > _SETTLED), False
    tracker.drift_x = tracker.drift_y = tracker.drift_z = tracker.expected_x = tracker.expected_y = 0.0
    tracker.vx, tracker.vy = motion.vx, motion.vy


def overpowered(tracker: Tracker) -> bool:
    """Whether the drift that it has learnt is as strong as it may be."""
    return max(length(tracker.drift_x, tracker.drift_y), abs(tracker.drift_z)) > 0.99 * _STRONGEST_DRIFT


@kernel
def track(config: Config, tracker: Tracker, motion: Motion, command: Command, dt: float) -> Point:
    """The velocity to send (m/s east, north and up). `dt` is the time since the last call."""
    east, north = level_setpoint(config, tracker, motion, command, dt)
    return Point(east, north, _climb_setpoint(config, tracker, motion, command.climb, dt))


@kernel
def level_setpoint(
    config: Config, tracker: Tracker, motion: Motion, command: Command, dt: float
) -> tuple[float, float]:
    control = config.control
    cos, sin = direction(motion.yaw)
    wanted_x, wanted_y = command.speed * cos, command.speed * sin
    ax, ay = -command.yaw_rate * wanted_y, command.yaw_rate * wanted_x
    tracker.anchored &= abs(command.speed) < _CREEP
    if abs(command.speed) < _CREEP and not config.sim.ideal:
        wanted_x, wanted_y = _hold_position(config, tracker, motion, wanted_x, wanted_y, dt)
    ax += control.velocity_gain * (wanted_x - motion.vx)
    ay += control.velocity_gain * (wanted_y - motion.vy)
    # Acceleration is tilt, and past 18° of tilt the cameras lose the horizon.
    scale = control.max_acceleration / max(length(ax, ay), control.max_acceleration)
    ax, ay = ax * scale, ay * scale
    if not config.sim.ideal:
        _learn_drift(config, tracker, motion, command.speed, ax, ay, dt)
    gain = control.autopilot_gain
    return motion.vx + ax / gain - tracker.drift_x, motion.vy + ay / gain - tracker.drift_y


@kernel
def _hold_position(
    config: Config, tracker: Tracker, motion: Motion, vx: float, vy: float, dt: float
) -> tuple[float, float]:
    """The velocity that keeps to a place which creeps at (vx, vy)."""
    if not tracker.anchored:
        if length(motion.vx, motion.vy) > _AT_REST:
            return vx, vy
        tracker.anchored = True
        tracker.anchor_x, tracker.anchor_y = motion.x + _LEAD * (motion.vx - vx), motion.y + _LEAD * (motion.vy - vy)
    east, north = tracker.anchor_x + vx * dt - motion.x, tracker.anchor_y + vy * dt - motion.y
    scale = _LEASH / max(length(east, north), _LEASH)
    tracker.anchor_x, tracker.anchor_y = motion.x + east * scale, motion.y + north * scale
    return vx + config.control.position_gain * east * scale, vy + config.control.position_gain * north * scale


@kernel
def _learn_drift(
    config: Config, tracker: Tracker, motion: Motion, speed: float, ax: float, ay: float, dt: float
) -> None:
    """A disturbance observer: the change of velocity that the setpoints do not explain is put down to drift."""
    response = config.vehicle.response
    rate = response.trim_rate / response.gain
    x = tracker.drift_x + rate * (motion.vx - tracker.vx - tracker.expected_x * dt)
    y = tracker.drift_y + rate * (motion.vy - tracker.vy - tracker.expected_y * dt)
    moving, against = length(motion.vx, motion.vy), x * motion.vx + y * motion.vy
    if moving > speed + _AT_REST and against < 0:  # making up for drag or a headwind must never lengthen a stop
        x, y = x - against * motion.vx / moving**2, y - against * motion.vy / moving**2
    scale = _STRONGEST_DRIFT / max(length(x, y), _STRONGEST_DRIFT)
    tracker.drift_x, tracker.drift_y, tracker.vx, tracker.vy = x * scale, y * scale, motion.vx, motion.vy
    share = dt / (response.lag + dt)
    reached = min(config.authority, response.strongest / max(length(ax, ay), 1e-9))
    tracker.expected_x += (ax * reached - tracker.expected_x) * share
    tracker.expected_y += (ay * reached - tracker.expected_y) * share


@kernel
def _climb_setpoint(config: Config, tracker: Tracker, motion: Motion, climb: float, dt: float) -> float:
    """The commanded climb, or with none, what holds the height where that ended."""
    limit = config.control.max_climb_rate
    if climb != 0 or tracker.coasting > 0:
        left = (tracker.coasting - dt) * (abs(motion.vz) > _SETTLED)
        tracker.height, tracker.coasting = motion.z, _COASTING if climb != 0 else left
        return clip(climb - tracker.drift_z, -limit, limit)
    tracker.height = clip(tracker.height, motion.z - _LEASH, motion.z + _LEASH)
    wanted = climb_rate(config, motion.z, tracker.height)
    drift = tracker.drift_z + config.vehicle.response.trim_rate * (motion.vz - wanted) * dt
    tracker.drift_z = clip(drift, -_STRONGEST_DRIFT, _STRONGEST_DRIFT)
    return clip(wanted - tracker.drift_z, -limit, limit)


@kernel
def climb_rate(config: Config, height: float, wanted_height: float) -> float:
    """The upward velocity (m/s) that makes for `wanted_height`."""
    limit = config.control.max_climb_rate
    return clip(config.control.altitude_gain * (wanted_height - height), -limit, limit)
