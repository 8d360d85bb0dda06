"""uav_mission: `goal_pose`, `target/detection`, `scan` and `odom` in; `waypoint` and the outcome out."""

from __future__ import annotations

import os
import sys

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseStamped
from nav_msgs.msg import OccupancyGrid, Path

from uav_core import outcome, topics
from uav_core.errors import UavnavError
from uav_core.ros import messages, readers
from uav_core.ros.frames import Frame, Frames
from uav_core.ros.node import LATCHED, OK, RELIABLE, STATUSES, WARN, StackNode, run_node, values_of
from uav_core.state import NANOSECONDS
from uav_mission.search.coverage import as_occupancy

_SHOW_PERIOD = NANOSECONDS  # between maps, which are large


class MissionNode(StackNode):
    def __init__(self) -> None:
        super().__init__(topics.MISSION, ("mission", "search", "vehicle", "safety", "limits", "perception", "cameras"))
        # First, and before Numba loads: from when this publisher exists, fusion holds still until it speaks.
        self._waypoints = self.publisher(PoseStamped, topics.WAYPOINT)
        from uav_mission.mission import Mission

        self._mission = Mission(self.config)
        self._map = self.publisher(OccupancyGrid, topics.MAP, LATCHED)
        self._coverage = self.publisher(OccupancyGrid, topics.COVERAGE, LATCHED)
        self._route = self.publisher(Path, topics.ROUTE)
        self._shown = (0, self._mission.outcome)
        self._frames = Frames(self, self._take_frame)
        self.subscribe(PointStamped, topics.DETECTION, self._take_detection)
        self.subscribe(DiagnosticStatus, topics.STATUS, self._take_status, STATUSES)
        self.subscribe(PoseStamped, topics.GOAL, self._take_goal, RELIABLE)
        self._report()
        # It wakes on the same scan as the nodes that a command waits for, and should let them go first.
        # Only now, and so only this thread: starting up and DDS must not fall behind.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        os.nice(5)

    def _take_goal(self, message: PoseStamped) -> None:
        try:
            self._mission.go_to(
                *readers.point_in_odom(message.header.frame_id, message.pose.position, self._frames.history.newest)
            )
        except UavnavError as error:
            self.get_logger().warning(f"goal refused: {error}")
            self.report(WARN, f"goal refused: {error}")
            return
        self._report()

    def _take_detection(self, message: PointStamped) -> None:
        history = self._frames.history
        state = history.at(readers.stamp_of(message)) or history.newest
        try:
            self._mission.detect(*readers.point_in_odom(message.header.frame_id, message.point, state))
        except UavnavError as error:
            self.get_logger().warning(f"detection ignored: {error}", throttle_duration_sec=5)

    def _take_status(self, status: DiagnosticStatus) -> None:
        if values_of(status).get("collision"):
            self._mission.end(outcome.COLLISION)
            self._report()

    def _take_frame(self, frame: Frame) -> None:
        mission, stamp = self._mission, frame.state.stamp
        waypoint = messages.waypoint_message(stamp, mission.step(frame.scan, frame.state.motion(), frame.first))
        if waypoint.header.frame_id == topics.ODOM_FRAME:
            waypoint.pose.position.z = float(frame.state.position[2])
        self._waypoints.publish(waypoint)
        if self._route.get_subscription_count():
            corners = mission.navigator.route(0)
            self._route.publish(messages.path_message(stamp, np.insert(corners, 2, frame.state.position[2], axis=1)))
        if abs(stamp - self._shown[0]) >= _SHOW_PERIOD or mission.outcome != self._shown[1]:
            self._shown = (stamp, mission.outcome)
            self._show(stamp)
            self._report()

    def _show(self, stamp: int) -> None:
        mission = self._mission
        if self.config.mission.use_map and self._map.get_subscription_count():
            cells = (mission.navigator.evidence[0] > 0) * np.int8(100)
            self._map.publish(
                messages.grid_message(stamp, cells, mission.guide["origin"], self.config.mission.map_resolution)
            )
        if mission.searcher and self._coverage.get_subscription_count():
            grid = mission.searcher.states[0]["grid"]
            self._coverage.publish(
                messages.grid_message(stamp, as_occupancy(mission.searcher.cells[0]), grid[:2], grid[2])
            )

    def _report(self) -> None:
        message, values = self._mission.describe()
        self.report(OK if self._mission.outcome in (None, outcome.FLYING, outcome.REACHED) else WARN, message, **values)


def main() -> int:
    return run_node(MissionNode)


if __name__ == "__main__":
    sys.exit(main())
