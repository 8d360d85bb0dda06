"""uav_mission: goals, detections and frames in; `waypoint`, recoveries, the map and the outcome out."""

from __future__ import annotations

import os
import sys
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped
from nav_msgs.msg import OccupancyGrid, Path
from sensor_msgs.msg import PointCloud2

from uav_core import outcome, topics
from uav_core.errors import UavnavError
from uav_core.motion import STOP, Command, Point, moved, point_of
from uav_core.next_frame import NextFrame
from uav_core.ros import messages, readers
from uav_core.ros.frames import Frame, Frames
from uav_core.ros.node import LATCHED, OK, RELIABLE, WARN, StackNode, run_node
from uav_core.state import NANOSECONDS, State
from uav_core.statuses import FusionStatus, VehicleStatus
from uav_mission.maps import map_cloud, map_slice
from uav_mission.mission import Mission
from uav_mission.search.coverage import as_occupancy
from uav_perception.space_copy import SpaceCopy

_SHOW_PERIOD = NANOSECONDS  # between maps, which are large


class MissionNode(StackNode):
    def __init__(self) -> None:
        super().__init__(topics.MISSION, ("mission", "search", "vehicle", "safety", "limits", "perception", "cameras"))
        # First, and before anything compiles: from when this publisher exists, fusion holds still until it speaks.
        self._waypoints = self.publisher(PoseStamped, topics.WAYPOINT)
        self._recoveries = self.publisher(TwistStamped, topics.RECOVERY_COMMAND)
        self._space = SpaceCopy(self.config, self.config.mission.use_map)
        self._mission, self._policy = Mission(self.config, self._space.spaces), NextFrame[Command]()
        self._fusion, self._vehicle = FusionStatus(), VehicleStatus()
        self._map = self.publisher(OccupancyGrid, topics.MAP, LATCHED)
        self._cloud = self.publisher(PointCloud2, topics.MAP_CLOUD, LATCHED)
        self._coverage = self.publisher(OccupancyGrid, topics.COVERAGE, LATCHED)
        self._route = self.publisher(Path, topics.ROUTE)
        self._shown = (0, self._mission.outcome)
        self._frames = Frames(self, self._take_frame, views=True)
        self.stream(TwistStamped, topics.POLICY_COMMAND, self._take_command)
        self.subscribe(PointStamped, topics.DETECTION, self._take_detection)
        self.follow(FusionStatus, self._take_fusion_status)
        self.follow(VehicleStatus, self._take_vehicle_status)
        self.subscribe(PoseStamped, topics.GOAL, self._take_goal, RELIABLE)
        self._report()
        # It wakes on the same scan as the nodes that a command waits for, and should let them go first.
        # Only now, and so only this thread: starting up and DDS must not fall behind.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        os.nice(5)

    def _in_odom(self, message: Any, point: Any, state: State | None) -> Point:
        """The autopilot's own frame, which MAVROS calls `map`, will do as well as ours."""
        frame, vehicle = message.header.frame_id.lstrip("/"), self._vehicle
        if frame in ("", topics.ODOM_FRAME) or frame not in (vehicle.frame, self._frames.frame):
            return readers.point_in_odom(frame, point, state)
        origin = Point(vehicle.frame_x, vehicle.frame_y, vehicle.frame_z)
        return moved(readers.point_in_odom(topics.ODOM_FRAME, point, state), origin, 1.0)

    def _take_goal(self, message: PoseStamped) -> None:
        try:
            self._mission.go_to(self._in_odom(message, message.pose.position, self._frames.history.newest))
        except UavnavError as error:
            self.get_logger().warning(f"goal refused: {error}")
            self.report(WARN, f"goal refused: {error}")
            return
        self._report()

    def _take_detection(self, message: PointStamped) -> None:
        history = self._frames.history
        state = history.at(readers.stamp_of(message)) or history.newest
        try:
            self._mission.detect(self._in_odom(message, message.point, state))
        except UavnavError as error:
            self.get_logger().warning(f"detection ignored: {error}", throttle_duration_sec=5)

    def _take_command(self, message: TwistStamped) -> None:
        self._policy.add(readers.stamp_of(message), readers.command_of(message))

    def _take_fusion_status(self, status: FusionStatus) -> None:
        self._fusion = status

    def _take_vehicle_status(self, status: VehicleStatus) -> None:
        last, self._vehicle = self._vehicle, status
        self._mission.held, self._mission.steerable = status.latched or not status.obeying, status.steerable
        if status.interruptions > last.interruptions:
            self._mission.end(outcome.ABORTED, status.interruption)
            self._report()
        if status.collision:
            self._mission.end(outcome.COLLISION)
            self._report()

    def _take_frame(self, frame: Frame) -> None:
        mission, stamp = self._mission, frame.state.stamp
        mission.nav.policy = self._policy.for_frame(stamp) or STOP
        mission.nav.paused = self._fusion.stopped or self._vehicle.stale or not self._vehicle.obeying
        if self._vehicle.off_altitude and mission.nav.active and not mission.nav.paused and not mission.searcher:
            mission.nav.has_climbed = True  # so that a goal with no height is at `vehicle.altitude`
        waypoint = mission.step(frame.scan, self._space.take_in(frame), frame.first)
        if recovery := mission.recovery:  # first, since a waypoint with no recovery of its stamp ends one
            self._recoveries.publish(messages.command_message(stamp, recovery))
        self._waypoints.publish(messages.waypoint_message(stamp, waypoint))
        if self._route.get_subscription_count():
            self._route.publish(messages.path_message(stamp, mission.navigators.route(0)))
        if abs(stamp - self._shown[0]) >= _SHOW_PERIOD or mission.outcome != self._shown[1]:
            self._shown = (stamp, mission.outcome)
            self._show(frame.state)
            self._report()

    def _show(self, state: State) -> None:
        mission, stamp = self._mission, state.stamp
        config, spaces, here = self.config, self._space.spaces, point_of(state.motion())
        if config.mission.use_map and self._map.get_subscription_count():
            cells, corner = map_slice(config, spaces, here)
            self._map.publish(messages.grid_message(stamp, cells, corner, config.mission.map_resolution))
        if config.mission.use_map and self._cloud.get_subscription_count():
            self._cloud.publish(messages.cloud_message(stamp, map_cloud(spaces, here)))
        if mission.searcher and self._coverage.get_subscription_count():
            cells, grid = as_occupancy(mission.searcher.cells[0]), mission.searcher.states[0].grid
            self._coverage.publish(messages.grid_message(stamp, cells, grid[:2], grid[2]))

    def _report(self) -> None:
        going_well = self._mission.outcome in (None, outcome.FLYING, outcome.REACHED)
        self.report(OK if going_well else WARN, *self._mission.describe())


def main() -> int:
    return run_node(MissionNode)


if __name__ == "__main__":
    sys.exit(main())
