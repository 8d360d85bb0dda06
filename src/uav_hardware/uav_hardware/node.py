"""uav_hardware: an autopilot's state to `odom`, and `cmd_vel` to its setpoints, over MAVLink or through MAVROS."""

from __future__ import annotations

import sys
import time
from collections import deque
from dataclasses import replace

from nav_msgs.msg import Odometry

from uav_control.backend import STILL, Reading
from uav_control.node import VehicleNode
from uav_control.shutdown import come_to_rest
from uav_core import topics
from uav_core.config import CONTROL_PERIOD
from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_core.ros.messages import odometry_message
from uav_core.ros.node import run_node
from uav_hardware.autopilot import NAMES, Autopilot
from uav_hardware.mavlink_backend import MavlinkBackend
from uav_hardware.mavros_backend import MavrosBackend

_MAVROS_FRAME = "map"


class HardwareNode(VehicleNode):
    """Setpoints stream from the start, since PX4 enters Offboard only while they do."""

    def __init__(self) -> None:
        super().__init__(topics.HARDWARE, ("hardware",))
        self._readings: deque[Reading] = deque(maxlen=8)
        self._reading: Reading | None = None
        self._odometry, self._truths = (self.publisher(Odometry, topic) for topic in (topics.ODOM, topics.TRUTH))
        self._truth_shift: Array | None = None
        self._autopilot = self._connect() if self.config.hardware.mavlink else None
        self._takeoff_pending = bool(self._autopilot) and self.config.hardware.takeoff
        self.frame = _MAVROS_FRAME
        self.attach(
            MavlinkBackend(self._autopilot) if self._autopilot else MavrosBackend(self, self._take_reading),
            flies_itself=bool(self._autopilot),
        )
        self.start(self._control)
        if autopilot := self._autopilot:
            self.start(lambda: self._listen(autopilot))

    def _connect(self) -> Autopilot:
        autopilot, assumed = Autopilot(self.config), self.config.vehicle.autopilot
        if (kind := autopilot.telemetry.kind) != assumed:
            raise UavnavError(
                f"the autopilot is {NAMES[kind]}, but the brake assumes {assumed}: set vehicle.autopilot to {kind}"
            )
        return autopilot

    def _take_reading(self, reading: Reading) -> None:
        self._readings.append(reading)
        self.news.set()

    def _listen(self, autopilot: Autopilot) -> None:
        while True:  # even while closing, when the vehicle is being brought to rest
            for reading in autopilot.listen(CONTROL_PERIOD):
                self._take_reading(reading)
            self.outage = "" if autopilot.connected else f"lost the autopilot: {autopilot.link.error or 'it is silent'}"

    def _read(self) -> Reading | None:
        """The next reading, or the last again."""
        if self._readings:
            self._reading = reading = self._readings.popleft()
            if self.layer.state is None and self.config.hardware.origin == "start" and reading.state.finite():
                self.layer.odometry.shift = -reading.state.position * (1, 1, bool(reading.landed))
        return self._reading

    def _control(self) -> None:
        while not self.closing:
            if not self._readings:
                self.news.wait(CONTROL_PERIOD)
            self.news.clear()
            if self.step(self._read(), self.command()) and self.layer.state:
                self._odometry.publish(odometry_message(self.layer.state))
                self._publish_truth(self.layer.state.position)
            # A command with a stamp shows that frames from the cameras are passing through every node.
            if self._takeoff_pending and self.answered:
                self._takeoff_pending = False
                if not self.layer.latched:
                    self.layer.take_off()
        come_to_rest(self.layer, self._read)
        self.layer.backend.send(STILL, 0.0, None)  # an autopilot flies its last setpoint until its own timeout
        time.sleep(CONTROL_PERIOD)

    def _publish_truth(self, estimate: Array) -> None:
        """A simulated autopilot's true pose, in a frame that agrees with odom at the start."""
        if self._autopilot is None:
            return
        self._autopilot.wants_truth = self._truths.get_subscription_count() > 0
        if truth := self._autopilot.telemetry.truth:
            if self._truth_shift is None:
                self._truth_shift = estimate - truth.position
            self._truths.publish(odometry_message(replace(truth, position=truth.position + self._truth_shift)))


def main() -> int:
    return run_node(HardwareNode)


if __name__ == "__main__":
    sys.exit(main())
