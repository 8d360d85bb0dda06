"""uav_hardware: MAVROS's odometry to `odom`, and `cmd_vel` to its velocity setpoint.

It never arms the vehicle and never changes its mode: it has no client for any service.
"""

from __future__ import annotations

import sys
import time

from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry

from uav_control.gate import CommandGate
from uav_control.obedience import Obedience
from uav_control.tracking import HeightHold, climb_setpoint, velocity_setpoint
from uav_core import topics
from uav_core.config import CONTROL_PERIOD
from uav_core.motion import STOP
from uav_core.ros.messages import odometry_message, set_vector, stamped
from uav_core.ros.node import ERROR, OK, WARN, StackNode, run_node
from uav_core.ros.readers import command_of, stamp_of, state_of
from uav_core.state import NANOSECONDS, State
from uav_core.statuses import VehicleStatus
from uav_core.timeouts import StreamTimeout


class HardwareNode(StackNode):
    """Setpoints stream from the start, since PX4 enters Offboard only while they do."""

    def __init__(self) -> None:
        super().__init__(topics.HARDWARE, ("hardware", "vehicle", "control", "safety"))
        mavros = self.config.hardware.mavros.rstrip("/")
        self._state: State | None = None
        self._heard, self._command = StreamTimeout(self.config.safety.timeout), CommandGate(self.config)
        self._hold, self._obedience = HeightHold.new(), Obedience()
        self._hold.height = self.config.vehicle.altitude
        self._odometry = self.publisher(Odometry, topics.ODOM)
        self._setpoints = self.publisher(TwistStamped, f"{mavros}/setpoint_velocity/cmd_vel")
        self.stream(Odometry, f"{mavros}/local_position/odom", self._take_odometry)
        self.stream(TwistStamped, topics.COMMAND, self._take_command)
        self.every(CONTROL_PERIOD, self._send)

    def _now(self) -> float:
        return self._state.stamp / NANOSECONDS if self._state else 0.0

    def _take_odometry(self, message: Odometry) -> None:
        state = state_of(message)  # MAVROS gives ENU, with the twist in base_link, as we do
        if state.finite() and not (self._state and state.stamp == self._state.stamp):
            self._state = state
            self._heard.heard(time.monotonic())
            self._odometry.publish(odometry_message(state))

    def _take_command(self, message: TwistStamped) -> None:
        self._command.take(command_of(message), stamp_of(message) / NANOSECONDS, self._now())
        self._send()

    def _send(self) -> None:
        config, state = self.config, self._state
        if state is None or self._heard.stale(time.monotonic()):
            self._publish((0.0, 0.0, 0.0), 0.0)
            self.report(ERROR, "stopped: MAVROS's odometry is stale")
            return
        motion, command, hold = state.motion(), self._command.current(self._now()), self._hold
        astray, stale = abs(motion.z - hold.height) > config.hardware.altitude_band, self._command.stale(self._now())
        command = STOP if astray else command
        status = VehicleStatus(stale=stale, obeying=self._obedience.update(command, motion) and not astray)
        if astray:
            hold.climbing = False
            self.report(WARN, f"making for {hold.height:.3g} m, and holding position until then", status)
        elif stale:
            self.report(WARN, f"stopped: {topics.COMMAND} is stale", status)
        else:
            self.report(OK, "streaming setpoints", status)
        # A climb moves the held height, so none is passed on while a person or another mode has the vehicle.
        climb = climb_setpoint(config, hold, motion, command.climb * status.obeying)
        self._publish((*velocity_setpoint(config, motion, command.speed, command.yaw_rate), climb), command.yaw_rate)

    def _publish(self, velocity: tuple[float, float, float], yaw_rate: float) -> None:
        """MAVROS takes the velocity as east, north and up whatever the frame_id, with its default `mav_frame`."""
        message = stamped(TwistStamped, self.get_clock().now().nanoseconds, topics.ODOM_FRAME)
        set_vector(message.twist.linear, velocity)
        message.twist.angular.z = float(yaw_rate)
        self._setpoints.publish(message)

    def close(self) -> None:
        """An autopilot flies its last setpoint until its own timeout, so the last must be a stop."""
        self._publish((0.0, 0.0, 0.0), 0.0)
        time.sleep(CONTROL_PERIOD)


def main() -> int:
    return run_node(HardwareNode)


if __name__ == "__main__":
    sys.exit(main())
