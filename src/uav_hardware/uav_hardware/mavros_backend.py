"""MAVROS as a back end of the vehicle layer. It never arms and never changes mode: it has no client for any service."""

from __future__ import annotations

import importlib.util
import math
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import NavSatFix

from uav_control.backend import Backend, Reading
from uav_core import topics
from uav_core.geo import Geo
from uav_core.motion import Point
from uav_core.ros.messages import set_vector, stamped
from uav_core.ros.node import StackNode
from uav_core.ros.readers import state_of
from uav_core.state import State

_OUR_MODES = ("OFFBOARD", "GUIDED")
_ON_GROUND = 1  # mavros_msgs/ExtendedState's


class MavrosBackend(Backend):
    """The mode comes in `mavros_msgs`. Without that package, it is judged from how the vehicle moves."""

    estimated = True

    def __init__(self, node: StackNode, on_reading: Callable[[Reading], None]) -> None:
        self._node, self._on_reading, mavros = node, on_reading, node.config.hardware.mavros.rstrip("/")
        self._mode: Any = None
        self._on_ground = False
        self._geo: Geo | None = None
        node.subscribe(NavSatFix, f"{mavros}/global_position/global", self._take_fix)
        self._setpoints = node.publisher(TwistStamped, f"{mavros}/setpoint_velocity/cmd_vel")
        node.stream(Odometry, f"{mavros}/local_position/odom", self._take_odometry)
        if importlib.util.find_spec("mavros_msgs"):
            from mavros_msgs import msg

            node.subscribe(msg.State, f"{mavros}/state", self.take_mode)
            node.subscribe(msg.ExtendedState, f"{mavros}/extended_state", self._take_landed_state)

    def take_mode(self, message: Any) -> None:
        self._mode = message

    def _take_fix(self, message: NavSatFix) -> None:
        """Its altitude is above the ellipsoid, and not the sea, so it is left out."""
        self._geo = Geo(message.latitude, message.longitude, math.nan) if message.status.status >= 0 else None

    def _take_landed_state(self, message: Any) -> None:
        self._on_ground = message.landed_state == _ON_GROUND

    def _take_odometry(self, message: Odometry) -> None:
        """MAVROS gives ENU, with the twist in base_link, as we do."""
        mode = self._mode
        landed, guided = (
            (self._on_ground or not mode.armed, mode.connected and mode.mode in _OUR_MODES) if mode else (None, None)
        )
        self._on_reading(Reading(state_of(message), landed, guided, self._geo))

    def send(self, velocity: Point, yaw_rate: float, state: State | None) -> None:
        """MAVROS takes the velocity as east, north and up whatever the frame_id, with its default `mav_frame`."""
        message = stamped(TwistStamped, self._node.get_clock().now().nanoseconds, topics.ODOM_FRAME)
        set_vector(message.twist.linear, velocity)
        message.twist.angular.z = float(yaw_rate)
        self._setpoints.publish(message)
