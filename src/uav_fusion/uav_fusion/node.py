"""uav_fusion: the commands, `views`, `scan` and `odom` in; `cmd_vel` out, once for each frame."""

from __future__ import annotations

import math
import sys
import time
from collections import deque
from dataclasses import replace
from functools import partial

from geometry_msgs.msg import PoseStamped, TwistStamped

from uav_core import topics
from uav_core.brake_check import check_brake
from uav_core.config import FRAME_PERIOD
from uav_core.motion import STOP, Command, Motion, Point, command_from
from uav_core.next_frame import NextFrame
from uav_core.ros.frames import Frame, Frames
from uav_core.ros.messages import command_message
from uav_core.ros.node import ERROR, OK, RELIABLE, WARN, StackNode, run_node
from uav_core.ros.readers import command_of, stamp_of, waypoint_of
from uav_core.state import NANOSECONDS, State
from uav_core.statuses import FusionStatus, MissionStatus, VehicleStatus
from uav_core.warm_up import warm_up
from uav_fusion.brake import LIMITS, REASONS
from uav_fusion.emergency_stop import EmergencyStop
from uav_fusion.mission_memory import MissionMemory
from uav_fusion.step import FusionState, Inputs, fuse_one
from uav_fusion.watchdog import APF, POLICY, InputWatchdog, working_cameras
from uav_perception.space_copy import SpaceCopy
from uav_perception.sweep import CLEAR

_CHECK_PERIOD = 0.02  # s
_RECOVERY_FRAMES = 3.5  # periods for which a recovery's command is flown, if the planner holds up the next
_NOWHERE = Point(0.0, 0.0, math.nan)
_HOLD = Inputs(STOP, STOP, STOP, False, _NOWHERE, True)


class FusionNode(StackNode):
    def __init__(self) -> None:
        sections = ("fusion", "limits", "safety", "vehicle", "perception", "cameras", "mission", "control")
        super().__init__(topics.FUSION, sections, own="fusion")
        check_brake(self.config)
        self._watchdog, self._space, self._state = InputWatchdog(self.config), SpaceCopy(self.config), FusionState.new()
        self._waypoints, self._recoveries = NextFrame[Point | None](), NextFrame[Command]()
        self._speed_limits, self._mission = NextFrame[float](), MissionMemory()
        self._inputs = {POLICY: (-1, STOP), APF: (-1, STOP)}  # the newest of each, with its stamp
        self._stamps: deque[int] = deque(maxlen=64)  # of recent frames
        self._steered: deque[int] = deque(maxlen=8)  # the stamps of the policy's last commands
        self._unanswered: tuple[int, Motion] | None = None
        self._sent_at, self._stopped, self._emergency = 0.0, False, EmergencyStop(self, self._check)
        warm_up(lambda: self._fuse(_HOLD, Motion()))
        self._commands = self.publisher(TwistStamped, topics.COMMAND)
        self.stream(TwistStamped, topics.RECOVERY_COMMAND, self._take_recovery, RELIABLE)
        self.stream(TwistStamped, topics.SPEED_LIMIT, self._take_speed_limit, RELIABLE)
        self.stream(PoseStamped, topics.WAYPOINT, self._take_waypoint, RELIABLE)
        self._frames = Frames(self, self._take_frame, self._take_state, views=True)
        self.stream(TwistStamped, topics.POLICY_COMMAND, partial(self._take_command, POLICY))
        self.stream(TwistStamped, topics.APF_COMMAND, partial(self._take_command, APF))
        self.follow(MissionStatus, self._take_mission_status)
        self.follow(VehicleStatus, self._emergency.follow)
        self.every(_CHECK_PERIOD, self._check)

    def _take_waypoint(self, message: PoseStamped) -> None:
        self._waypoints.add(stamp_of(message), waypoint_of(message, self._frames.history.newest))

    def _take_recovery(self, message: TwistStamped) -> None:
        if math.isfinite(sum(command := command_of(message))):
            self._recoveries.add(stamp_of(message), command)

    def _take_speed_limit(self, message: TwistStamped) -> None:
        if message.twist.linear.x >= 0:
            self._speed_limits.add(stamp_of(message), message.twist.linear.x)

    def _take_mission_status(self, status: MissionStatus) -> None:
        self._watchdog.mission()
        self._mission.note(status)

    def _take_state(self, state: State) -> None:
        self._watchdog.odometry(state.stamp / NANOSECONDS)
        self._emergency.note_odometry()

    def _take_frame(self, frame: Frame) -> None:
        if frame.first:
            self._state, self._unanswered = FusionState.new(), None
        # A policy that keeps its own time is not waited for: the brake must see each frame at once.
        keeps_up = all(stamp in self._steered for stamp in list(self._stamps)[-2:])
        self._stamps.append(frame.state.stamp)
        overtaken, self._unanswered = self._unanswered is not None, (frame.state.stamp, self._space.take_in(frame))
        working = working_cameras(self.config, frame, self._space.views)
        self._watchdog.frame(frame.state.stamp / NANOSECONDS, working, frame.problem)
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
        (stamp, motion), self._unanswered = self._unanswered, None
        fault = self._watchdog.fault()
        if fault or self._emergency.latched:
            self._stop(fault, stamp)
            return
        inputs, state = self._inputs_for(stamp), self._state
        limit, self._stopped = self._fuse(inputs, motion), False
        self._commands.publish(command_message(stamp, command_from(state.sent)))
        speeds = round(float(state.wanted.speed), 2), round(float(state.sent.speed), 2)
        status = FusionStatus(limit=LIMITS[limit], wanted_speed=speeds[0], speed=speeds[1])
        message = "holding still: there is no waypoint" if inputs.hold else REASONS[limit]
        self._report(OK if limit == CLEAR else WARN, message, status)

    def _fuse(self, inputs: Inputs, motion: Motion) -> int:
        fence, period = self.config.mission.fence(), self._watchdog.frame_period
        return fuse_one(self.record, self._state, self._space.spaces, inputs, motion, fence, period)

    def _inputs_for(self, stamp: int) -> Inputs:
        """It holds still if the mission says to, or has yet to speak. With no mission node, the policy decides."""
        entry, recovery = self._waypoints.entry_for(stamp), self._recoveries.entry_for(stamp)
        since, waypoint = entry or (0, None if self.count_publishers(topics.WAYPOINT) else _NOWHERE)
        if waypoint is None:
            return _HOLD
        oldest = max(since, stamp - round(_RECOVERY_FRAMES * self._watchdog.frame_period * NANOSECONDS))
        recovering, limit = bool(recovery and oldest <= recovery[0] < stamp), self._speed_limits.entry_for(stamp)
        commands = self._inputs[POLICY][1], self._inputs[APF][1], recovery[1] if recovery and recovering else STOP
        fastest = limit[1] if limit and limit[0] >= since else math.inf
        policy, apf, own = (command._replace(speed=min(command.speed, fastest)) for command in commands)
        return Inputs(policy, apf, own, recovering, waypoint, False)

    def _check(self) -> None:
        """Stop, and keep saying so, when the data that would drive `_answer` has ceased."""
        fault = self._watchdog.fault()
        if (fault or self._emergency.latched) and (
            not self._stopped or time.monotonic() - self._sent_at > 1.5 * FRAME_PERIOD
        ):
            self._stop(fault, 0)

    def _stop(self, fault: str, stamp: int) -> None:
        """A stop that no frame caused has no stamp."""
        self._state.sent, self._state.interrupted = STOP, True
        self._stopped, self._sent_at = True, time.monotonic()
        self._commands.publish(command_message(stamp, STOP))
        cause = "the emergency stop is latched" if self._emergency.latched else fault
        self._report(ERROR, f"stopped: {cause}", FusionStatus(bool(fault), fault, self._emergency.latched))

    def _report(self, level: bytes, message: str, status: FusionStatus) -> None:
        """The brake's limits come and go too often to be logged."""
        status = replace(status, configured_goal=self._mission.goal, configured_over=self._mission.over)
        self.report(level, message, status, logged=level == ERROR and bool(self._stamps))


def main() -> int:
    return run_node(FusionNode)


if __name__ == "__main__":
    sys.exit(main())
