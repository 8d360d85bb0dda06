"""uav_apf: `scan` and `cmd_vel_rl` in; `cmd_vel_apf` and `apf/force` out."""

from __future__ import annotations

import sys
from collections import deque

from geometry_msgs.msg import TwistStamped, WrenchStamped
from sensor_msgs.msg import LaserScan

from uav_apf.field import apf_command, repulsion
from uav_core import topics
from uav_core.kernel import Array
from uav_core.ros.messages import command_message, set_vector, stamped
from uav_core.ros.node import OK, StackNode, run_node
from uav_core.ros.readers import command_of, stamp_of
from uav_core.ros.scans import ScanReader
from uav_core.scan import sectors_of


class ApfNode(StackNode):
    def __init__(self) -> None:
        super().__init__(topics.APF, ("apf", "limits"), own="apf")
        self._frames: deque[tuple[int, Array]] = deque(maxlen=8)
        self._reader = ScanReader(self)
        self._command: TwistStamped | None = None
        self._commands = self.publisher(TwistStamped, topics.APF_COMMAND)
        self._forces = self.publisher(WrenchStamped, topics.FORCE)
        self.stream(LaserScan, topics.SCAN, self._take_scan)
        self.stream(TwistStamped, topics.POLICY_COMMAND, self._take_command)
        self.report(OK, "running")

    def _take_scan(self, message: LaserScan) -> None:
        stamp, sectors = stamp_of(message), sectors_of(self._reader.read(message).scan)
        self._frames.append((stamp, sectors))
        if self._command and stamp_of(self._command) == stamp:  # the policy's answer overtook the scan itself
            self._take_command(self._command)
        if self._forces.get_subscription_count():
            force = stamped(WrenchStamped, stamp, topics.BODY_FRAME)
            set_vector(force.wrench.force, (*repulsion(self.config, sectors, False), 0.0))
            self._forces.publish(force)

    def _take_command(self, message: TwistStamped) -> None:
        """A command that is not stamped with a scan's time is paired with the newest scan."""
        self._command = message
        if self._frames:
            own = stamp_of(message)
            stamp, sectors = next((frame for frame in self._frames if frame[0] == own), self._frames[-1])
            self._commands.publish(command_message(stamp, apf_command(self.config, sectors, command_of(message))))


def main() -> int:
    return run_node(ApfNode)


if __name__ == "__main__":
    sys.exit(main())
