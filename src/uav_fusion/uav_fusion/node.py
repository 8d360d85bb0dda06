"""uav_fusion: both commands, `scan` and `odom` in; `cmd_vel` out, once for each frame."""

from __future__ import annotations

import math
import sys
import time
from collections import deque
from functools import partial

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped

from uav_core import topics
from uav_core.config import FRAME_PERIOD
from uav_core.geometry import clip
from uav_core.kernel import Motion, new_state
from uav_core.ros.frames import Frame, Frames
from uav_core.ros.messages import command_message
from uav_core.ros.node import ERROR, OK, RELIABLE, STATUSES, WARN, StackNode, run_node
from uav_core.ros.readers import command_of, stamp_of, waypoint_of
from uav_core.state import NANOSECONDS, State
from uav_core.waypoints import Waypoints
from uav_fusion.blend import blend, limit
from uav_fusion.brake import BRAKE, CLEAR, REASONS, brake, take_in
from uav_fusion.watchdog import APF, POLICY, InputWatchdog
from uav_perception.points import Points

_CHECK_PERIOD = 0.02  # s
STOP = (0.0, 0.0)


class FusionNode(StackNode):
    def __init__(self) -> None:
        sections = ("fusion", "limits", "safety", "vehicle", "perception", "cameras", "mission")
        super().__init__(topics.FUSION, sections, own="fusion")
        self._watchdog, self._waypoints, self._brake = InputWatchdog(self.config), Waypoints(), new_state(BRAKE)
        self._inputs = {POLICY: (-1, STOP), APF: (-1, STOP)}  # the newest of each, with its stamp
        self._stamps: deque[int] = deque(maxlen=64)  # of recent frames
        self._steered: deque[int] = deque(maxlen=8)  # the stamps of the policy's last commands
        self._unanswered: tuple[int, Motion, Points] | None = None
        self._speed: float | None = 0.0  # the last one commanded; None after a fault
        self._answered, self._sent_at, self._latched, self._stopped = 0, 0.0, False, False
        self._commands = self.publisher(TwistStamped, topics.COMMAND)
        self.stream(PoseStamped, topics.WAYPOINT, self._take_waypoint, RELIABLE)
        self._frames = Frames(self, self._take_frame, self._take_state)
        self.stream(TwistStamped, topics.POLICY_COMMAND, partial(self._take_command, POLICY))
        self.stream(TwistStamped, topics.APF_COMMAND, partial(self._take_command, APF))
        self.subscribe(DiagnosticStatus, topics.STATUS, self._take_status, STATUSES)
        self.offer(topics.EMERGENCY_STOP, partial(self._latch, True))
        self.offer(topics.RELEASE, partial(self._latch, False))
        self.every(_CHECK_PERIOD, self._check)

    def _take_waypoint(self, message: PoseStamped) -> None:
        self._waypoints.add(waypoint_of(message, self._frames.history.newest))

    def _take_status(self, status: DiagnosticStatus) -> None:
        if status.name == topics.MISSION:
            self._watchdog.mission()

    def _take_state(self, state: State) -> None:
        self._watchdog.odometry(state.stamp / NANOSECONDS)

    def _latch(self, latched: bool) -> str:
        self._latched = latched
        self._check()
        return f"stopped until {topics.RELEASE} is called" if latched else "released"

    def _take_frame(self, frame: Frame) -> None:
        if frame.first:
            self._brake, self._unanswered = new_state(BRAKE), None
        self._watchdog.scan(frame.scan, frame.state.stamp / NANOSECONDS)
        # A policy that keeps its own time is not waited for: the brake must see each frame at once.
        keeps_up = all(stamp in self._steered for stamp in list(self._stamps)[-2:])
        self._stamps.append(frame.state.stamp)
        overtaken, motion = self._unanswered is not None, frame.state.motion()
        points = take_in(self.config, self._brake, frame.scan, motion, self._watchdog.frame_period)
        self._unanswered = (frame.state.stamp, motion, points)
        if overtaken or not keeps_up or self._paired():
            self._answer()

    def _take_command(self, source: str, message: TwistStamped) -> None:
        stamp, command = stamp_of(message), command_of(message)
        age = (self._stamps[-1] - stamp) / NANOSECONDS if stamp in self._stamps else 0.0
        self._watchdog.command(source, command, age)
        self._inputs[source] = (stamp, command)
        if source == POLICY:
            self._steered.append(stamp)
        if self._paired():
            self._answer()

    def _paired(self) -> bool:
        """Whether both commands for the newest frame are in."""
        return bool(self._stamps) and self._inputs[POLICY][0] == self._inputs[APF][0] == self._stamps[-1]

    def _answer(self) -> None:
        if self._unanswered is None:
            return
        (stamp, motion, points), self._unanswered = self._unanswered, None
        fault, holding = self._watchdog.fault(), self._holding(stamp)
        wanted = STOP if fault or holding or self._latched else self._wanted(stamp, motion)
        fence, period, policy_turn = (
            self.config.mission.fence(),
            self._watchdog.frame_period,
            self._inputs[POLICY][1][1],
        )
        speed, yaw_rate, reason = brake(self.config, self._brake, points, motion, fence, period, wanted, policy_turn)
        self._answered = stamp
        if fault or self._latched:
            self._stop(fault, stamp)
            return
        self._speed, self._stopped = speed, False
        self._commands.publish(command_message(stamp, speed, yaw_rate))
        message = "holding still: there is no waypoint" if holding else REASONS[reason]
        self.report(OK if reason == CLEAR else WARN, message, wanted_speed=f"{wanted[0]:.2f}", speed=f"{speed:.2f}")

    def _wanted(self, stamp: int, motion: Motion) -> tuple[float, float]:
        config, last_speed = self.config, self._speed
        if last_speed is None:  # go on from the speed that is left, rather than brake to a halt first
            forward = motion.vx * math.cos(motion.yaw) + motion.vy * math.sin(motion.yaw)
            last_speed = clip(forward, 0.0, config.limits.max_speed)
        dt = clip((stamp - self._answered) / NANOSECONDS, 0.0, max(self._watchdog.frame_period, FRAME_PERIOD))
        return limit(config, blend(config, self._inputs[POLICY][1], self._inputs[APF][1]), last_speed, dt)

    def _holding(self, stamp: int) -> bool:
        """Whether the mission says to stay, or has yet to speak. With no mission node, the policy decides."""
        waypoint = self._waypoints.for_frame(stamp)
        return waypoint.point is None if waypoint else self.count_publishers(topics.WAYPOINT) > 0

    def _check(self) -> None:
        """Stop, and keep saying so, when the data that would drive `_answer` has ceased."""
        fault = self._watchdog.fault()
        if (fault or self._latched) and (not self._stopped or time.monotonic() - self._sent_at > 1.5 * FRAME_PERIOD):
            self._stop(fault, 0)

    def _stop(self, fault: str, stamp: int) -> None:
        """A stop that no frame caused has no stamp."""
        self._speed, self._stopped, self._sent_at = None, True, time.monotonic()
        self._commands.publish(command_message(stamp, *STOP))
        self.report(
            ERROR, "stopped: " + ("the emergency stop is latched" if self._latched else fault), stale=bool(fault)
        )


def main() -> int:
    return run_node(FusionNode)


if __name__ == "__main__":
    sys.exit(main())
