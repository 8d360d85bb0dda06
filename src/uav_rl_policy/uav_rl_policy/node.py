"""uav_rl_policy: `scan`, `odom` and `waypoint` in; `cmd_vel_rl` out."""

from __future__ import annotations

import sys

from geometry_msgs.msg import PoseStamped, TwistStamped

from uav_core import topics
from uav_core.ros.frames import Frame, Frames
from uav_core.ros.messages import command_message
from uav_core.ros.node import OK, RELIABLE, StackNode, run_node
from uav_core.ros.readers import waypoint_of
from uav_core.waypoints import Waypoints
from uav_rl_policy.pilot import Pilot
from uav_rl_policy.policy import load_policy


class PolicyNode(StackNode):
    def __init__(self) -> None:
        super().__init__(topics.POLICY, ("policy", "vehicle", "safety", "perception", "cameras", "mission"))
        self._pilot = Pilot(self.config, load_policy(self.config))
        self._waypoints = Waypoints()
        self._commands = self.publisher(TwistStamped, topics.POLICY_COMMAND)
        self.stream(PoseStamped, topics.WAYPOINT, self._take_waypoint, RELIABLE)
        self._frames = Frames(self, self._take_frame)
        self.report(OK, f"flying {self.config.policy.name}")

    def _take_waypoint(self, message: PoseStamped) -> None:
        self._waypoints.add(waypoint_of(message, self._frames.history.newest))

    def _take_frame(self, frame: Frame) -> None:
        if frame.first:
            self._pilot.forget()
        waypoint = self._waypoints.for_frame(frame.state.stamp)
        command = self._pilot.command(frame.scan, frame.state.motion(), waypoint.point if waypoint else None)
        self._commands.publish(command_message(frame.state.stamp, *command))


def main() -> int:
    return run_node(PolicyNode)


if __name__ == "__main__":
    sys.exit(main())
