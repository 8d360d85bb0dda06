"""Keeping SimpleFlight from rising whenever it speeds up or brakes."""

from __future__ import annotations

from uav_core.kernel import kernel
from uav_core.motion import Motion, Point


@kernel
def levelled(setpoint: Point, motion: Motion, up: Point) -> Point:
    """The velocity to send in place of `setpoint`. `up` is the body's up axis in odom.

    SimpleFlight takes its velocity error in the tilted body frame, so a horizontal error would become thrust.
    """
    leak = (up.x * (setpoint.x - motion.vx) + up.y * (setpoint.y - motion.vy)) / max(up.z, 0.5)
    return Point(setpoint.x, setpoint.y, setpoint.z - leak)
