"""Nav2's NavigateToPose and FollowWaypoints actions, as a shell over the same missions. It needs `nav2_msgs`."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from functools import partial
from typing import Any

from nav2_msgs.action import FollowWaypoints, NavigateToPose
from rclpy.action import ActionServer, CancelResponse
from rclpy.duration import Duration
from rclpy.task import Future

from uav_core import outcome, topics
from uav_core.errors import UavnavError
from uav_core.ros import messages
from uav_core.ros.node import StackNode
from uav_core.state import History
from uav_mission.plan import Plan
from uav_mission.requests import Requests
from uav_mission.runner import Runner


class Nav2Actions:
    def __init__(self, node: StackNode, runner: Runner, requests: Requests, history: History) -> None:
        self._runner, self._requests, self._history = runner, requests, history
        self._running: dict[str, tuple[Any, Any]] = {}  # by mission: its goal handle, and what wakes its callback
        self._servers = [
            ActionServer(
                node, kind, name, partial(self._execute, kind), cancel_callback=lambda _: CancelResponse.ACCEPT
            )
            for kind, name in ((NavigateToPose, "navigate_to_pose"), (FollowWaypoints, "follow_waypoints"))
        ]
        node.every(0.2, self._follow)

    def _plan_for(self, request: Any) -> Plan:
        if isinstance(request, NavigateToPose.Goal):
            return self._requests.plan_of([request.pose])
        if getattr(request, "number_of_loops", 0) or getattr(request, "goal_index", 0):
            raise UavnavError("number_of_loops and goal_index are not supported")
        return replace(self._requests.plan_of(request.poses), skip_unreachable=True)

    async def _execute(self, kind: Any, handle: Any) -> Any:
        runner, result, ending = self._runner, kind.Result(), None
        words, skipped = "", list[int]()
        if self._requests.submit(partial(self._plan_for, handle.request)):
            over: Any = Future()
            self._running[runner.plan.id] = handle, over
            ending, words, skipped = await over
        if handle.is_cancel_requested:
            handle.canceled()
        elif ending == outcome.REACHED or (skipped and ending == outcome.UNREACHABLE):
            handle.succeed()
        else:
            handle.abort()
        if hasattr(result, "error_msg") and ending != outcome.REACHED:  # from Jazzy on
            result.error_msg = words or self._requests.refusal
        if kind is FollowWaypoints:
            result.missed_waypoints = _missed(skipped)
        return result

    def _follow(self) -> None:
        runner = self._runner
        for name, (handle, over) in list(self._running.items()):
            present = name == runner.plan.id
            if present and handle.is_cancel_requested:
                with contextlib.suppress(UavnavError):  # it has just ended
                    runner.cancel()
            if present and runner.active:
                handle.publish_feedback(self._feedback(handle.request))
            else:
                del self._running[name]
                over.set_result((runner.outcome, runner.words(), runner.skipped) if present else (None, "replaced", []))

    def _feedback(self, request: Any) -> Any:
        status, state = self._runner.status(), self._history.newest
        if isinstance(request, FollowWaypoints.Goal):
            return FollowWaypoints.Feedback(current_waypoint=status.index)
        feedback = NavigateToPose.Feedback(navigation_time=Duration(seconds=status.time).to_msg())
        if state:
            feedback.distance_remaining = status.distance
            feedback.current_pose = messages.stamped(type(feedback.current_pose), state.stamp, topics.ODOM_FRAME)
            feedback.current_pose.pose = messages.odometry_message(state).pose.pose
        return feedback


def _missed(indices: list[int]) -> list[Any]:
    """Numbers in Humble, and messages since."""
    from nav2_msgs import msg

    if hasattr(msg, "WaypointStatus"):
        return [
            msg.WaypointStatus(waypoint_index=index, waypoint_status=msg.WaypointStatus.FAILED) for index in indices
        ]
    return [msg.MissedWaypoint(index=index) for index in indices] if hasattr(msg, "MissedWaypoint") else indices
