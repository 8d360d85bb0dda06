"""The ways in which missions are given and controlled on the ROS graph."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_msgs.msg import Float64, String

from uav_core import documents, topics
from uav_core.errors import UavnavError
from uav_core.geo import Geo
from uav_core.motion import Point
from uav_core.ros.node import RELIABLE, StackNode
from uav_core.settings.flight import FASTEST
from uav_mission.plan import MAX_GOALS, SLOWEST, Goal, Plan, plan_from
from uav_mission.runner import Runner


class Requests:
    """`in_odom` takes a frame's name and a point. `on_change` is given the words of a refusal, or none."""

    def __init__(
        self, node: StackNode, runner: Runner, in_odom: Callable[[str, Any], Point], on_change: Callable[[str], None]
    ) -> None:
        self.origin: Geo | None = None
        self.can_land = True
        self.refused = self.refusal = ""
        self._node, self._runner, self._in_odom, self._on_change = node, runner, in_odom, on_change
        node.subscribe(String, topics.PLAN, self._take_text, RELIABLE)
        node.subscribe(
            Path,
            topics.PATH,
            lambda path: self.submit(partial(self.plan_of, path.poses, path.header.frame_id)),
            RELIABLE,
        )
        node.subscribe(Float64, topics.SPEED, self._take_speed, RELIABLE)
        node.offer(topics.CANCEL, partial(self._control, runner.cancel, "cancelled"))
        node.offer(topics.PAUSE, partial(self._control, partial(runner.pause, True), "paused"))
        node.offer(topics.RESUME, partial(self._control, partial(runner.pause, False), "resumed"))
        node.subscribe(PoseStamped, topics.GOAL, lambda pose: self.submit(partial(self.plan_of, [pose])), RELIABLE)

    def plan_of(self, poses: list[PoseStamped], frame: str = "") -> Plan:
        """Their orientations are left out: planners and rviz2 fill those in whether or not they are meant."""
        if not 0 < len(poses) <= MAX_GOALS:
            raise UavnavError(f"it must have from 1 to {MAX_GOALS:,} poses")
        points = (self._in_odom(pose.header.frame_id or frame, pose.pose.position) for pose in poses)
        return Plan(tuple(Goal(x, y, None if math.isnan(z) else z) for x, y, z in points))

    def submit(self, make: Callable[[], Plan], name: str = "") -> bool:
        """Start a mission, or say why not and leave the present one as it is. `name` is its id, for that."""
        try:
            plan = make().placed(self.origin)
            if plan.land and not self.can_land:
                raise UavnavError("this vehicle cannot be told to land")
            self._runner.start(plan)
        except UavnavError as error:
            self._refuse(name, error)
            return False
        self._on_change("")
        return True

    def _refuse(self, name: str, error: UavnavError) -> None:
        self.refused, self.refusal = name, str(error)
        self._on_change(f"goal refused: {error}")

    def _take_text(self, message: String) -> None:
        try:
            document = documents.mapping(documents.parse_yaml(message.data.encode()))
        except UavnavError as error:
            self._refuse("", error)
        else:
            self.submit(partial(plan_from, document), str(document.get("id", "")))

    def _take_speed(self, message: Float64) -> None:
        try:
            self._runner.speed = documents.number(message.data, SLOWEST, FASTEST) if message.data else None
        except UavnavError as error:
            self._node.get_logger().warning(f"{topics.SPEED} ignored: {error}")

    def _control(self, action: Callable[[], None], answer: str) -> str:
        action()
        self._on_change("")
        return f"{answer} mission {self._runner.plan.id}"
