"""uav_rl_policy: `scan`, `odom` and `waypoint` in; `cmd_vel_rl` out."""

from __future__ import annotations

import sys

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped

from uav_core import topics
from uav_core.motion import Motion, Point
from uav_core.next_frame import NextFrame
from uav_core.ros.frames import Frame, Frames
from uav_core.ros.messages import command_message
from uav_core.ros.node import OK, RELIABLE, WARN, StackNode, run_node
from uav_core.ros.readers import stamp_of, waypoint_of
from uav_core.scan import BINS
from uav_core.warm_up import warm_up
from uav_rl_policy.pilot import Pilot
from uav_rl_policy.policy import load_policy


class PolicyNode(StackNode):
    def __init__(self) -> None:
        super().__init__(topics.POLICY, ("policy", "vehicle", "safety", "perception", "cameras", "mission"))
        self._pilot = Pilot(self.config, load_policy(self.config))
        self._waypoints = NextFrame[Point | None]()
        warm_up(lambda: self._pilot.command(np.full(BINS, np.nan, np.float32), Motion(), None))
        self._commands = self.publisher(TwistStamped, topics.POLICY_COMMAND)
        self.stream(PoseStamped, topics.WAYPOINT, self._take_waypoint, RELIABLE)
        self._frames = Frames(self, self._take_frame)
        name, own = self.config.policy.name, self._pilot.policy.scale.fastest
        if own < self.config.limits.max_speed:
            self.report(WARN, f"{name} was trained for {own:g} m/s, which limits the speed")
        else:
            self.report(OK, f"flying {name}")

    def _take_waypoint(self, message: PoseStamped) -> None:
        self._waypoints.add(stamp_of(message), waypoint_of(message, self._frames.history.newest))

    def _take_frame(self, frame: Frame) -> None:
        if frame.first:
            self._pilot.forget()
        waypoint = self._waypoints.for_frame(frame.state.stamp)
        command = self._pilot.command(frame.scan, frame.state.motion(), waypoint)
        self._commands.publish(command_message(frame.state.stamp, command))


def main() -> int:
    return run_node(PolicyNode)


if __name__ == "__main__":
    sys.exit(main())
