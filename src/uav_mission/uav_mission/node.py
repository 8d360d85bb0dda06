"""uav_mission: goals, detections and frames in; `waypoint`, recoveries, the map and the outcome out."""

from __future__ import annotations

import importlib.util
import os
import sys
from dataclasses import replace
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped
from nav_msgs.msg import OccupancyGrid, Path
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger

from uav_core import outcome, topics
from uav_core.errors import UavnavError
from uav_core.motion import STOP, Command, Point, moved, point_of
from uav_core.next_frame import NextFrame
from uav_core.ros import messages, readers
from uav_core.ros.frames import Frame, Frames
from uav_core.ros.node import LATCHED, OK, WARN, StackNode, run_node
from uav_core.state import NANOSECONDS, State
from uav_core.statuses import CONFIGURED, LANDED, FusionStatus, VehicleStatus
from uav_mission.maps import map_cloud, map_slice
from uav_mission.plan import configured_plan
from uav_mission.requests import Requests
from uav_mission.runner import LANDING, Runner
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
        self._limits = self.publisher(TwistStamped, topics.SPEED_LIMIT)
        self._land: Any = self.create_client(Trigger, topics.LAND)
        self._runner, self._policy = Runner(self.config, self._space.spaces), NextFrame[Command]()
        self._mission, self._pending, self._heard_fusion = self._runner.leg, configured_plan(self.config), False
        self._landing_asked, self._said = "", ""
        self._fusion, self._vehicle = FusionStatus(), VehicleStatus()
        self._map = self.publisher(OccupancyGrid, topics.MAP, LATCHED)
        self._cloud = self.publisher(PointCloud2, topics.MAP_CLOUD, LATCHED)
        self._coverage = self.publisher(OccupancyGrid, topics.COVERAGE, LATCHED)
        self._route = self.publisher(Path, topics.ROUTE)
        self._shown = 0
        self._frames = Frames(self, self._take_frame, views=True)
        self.stream(TwistStamped, topics.POLICY_COMMAND, self._take_command)
        self.subscribe(PointStamped, topics.DETECTION, self._take_detection)
        self.follow(FusionStatus, self._take_fusion_status)
        self.follow(VehicleStatus, self._take_vehicle_status)
        self._requests = Requests(self, self._runner, self._goal_in_odom, self._report)
        if importlib.util.find_spec("nav2_msgs"):
            from uav_mission.nav2 import Nav2Actions

            self._actions = Nav2Actions(self, self._runner, self._requests, self._frames.history)
        self._start_configured()
        self._report()
        # It wakes on the same scan as the nodes that a command waits for, and should let them go first.
        # Only now, and so only this thread: starting up and DDS must not fall behind.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        os.nice(5)

    def _in_odom(self, frame: str, point: Any, state: State | None) -> Point:
        """The autopilot's own frame, which MAVROS calls `map`, will do as well as ours."""
        frame, vehicle = frame.lstrip("/"), self._vehicle
        for name, camera in self.config.cameras.fitted().items():
            if frame == topics.optical_frame(name):
                frame, point = topics.BODY_FRAME, Point(*(camera.mount @ (1, point.x, point.y, point.z)).tolist())
        if frame in ("", topics.ODOM_FRAME) or frame not in (vehicle.frame, self._frames.frame):
            return readers.point_in_odom(frame, point, state)
        origin = Point(vehicle.frame_x, vehicle.frame_y, vehicle.frame_z)
        return moved(readers.point_in_odom(topics.ODOM_FRAME, point, state), origin, 1.0)

    def _goal_in_odom(self, frame: str, point: Any) -> Point:
        return self._in_odom(frame, point, self._frames.history.newest)

    def _start_configured(self) -> None:
        """Goals by GPS wait for the vehicle's origin."""
        plan, origin = self._pending, self._vehicle.origin
        if plan and self._runner.outcome is None and (origin or not any(goal.gps for goal in plan.goals)):
            self._pending = None
            self._runner.start(plan.placed(origin))

    def _take_detection(self, message: PointStamped) -> None:
        history = self._frames.history
        state = history.at(readers.stamp_of(message)) or history.newest
        try:
            self._mission.detect(self._in_odom(message.header.frame_id, message.point, state))
        except UavnavError as error:
            self.get_logger().warning(f"detection ignored: {error}", throttle_duration_sec=5)

    def _take_command(self, message: TwistStamped) -> None:
        self._policy.add(readers.stamp_of(message), readers.command_of(message))

    def _take_fusion_status(self, status: FusionStatus) -> None:
        """After a restart, the configured mission goes on from where it was, or stays over."""
        runner, first, self._fusion, self._heard_fusion = self._runner, not self._heard_fusion, status, True
        if first and status.configured_over:
            self._pending = None
            if runner.plan.id == CONFIGURED:
                runner.end(outcome.ABORTED, "the mission node was restarted")
        elif first and runner.plan.id == CONFIGURED and status.configured_goal > max(runner.index, 0):
            runner.start(runner.plan, status.configured_goal)

    def _take_vehicle_status(self, status: VehicleStatus) -> None:
        runner, last, self._vehicle = self._runner, self._vehicle, status
        runner.held, self._mission.steerable = status.latched or not status.obeying, status.steerable
        self._requests.origin, self._requests.can_land = status.origin, status.flies_itself
        runner.ground = status.takeoff_point or runner.ground
        self._start_configured()
        if status.interruptions > last.interruptions:
            runner.end(outcome.ABORTED, status.interruption)
        if status.phase == LANDED:
            runner.note_landed()
        if status.collision:
            runner.end(outcome.COLLISION)
        self._report_if_changed()

    def _take_frame(self, frame: Frame) -> None:
        runner, mission, stamp = self._runner, self._mission, frame.state.stamp
        mission.nav.policy = self._policy.for_frame(stamp) or STOP
        mission.nav.paused = self._fusion.stopped or self._vehicle.stale or not self._vehicle.obeying
        if self._vehicle.off_altitude and mission.nav.active and not mission.nav.paused and not mission.searcher:
            mission.nav.has_climbed = True  # so that a goal with no height is at `vehicle.altitude`
        waypoint, command, speed_limit = runner.step(frame.scan, self._space.take_in(frame), frame.first)
        # These two first, since a waypoint with none of its own stamp ends them.
        if command:
            self._recoveries.publish(messages.command_message(stamp, command))
        if speed_limit:
            self._limits.publish(messages.command_message(stamp, Command(speed_limit, 0.0)))
        self._waypoints.publish(messages.waypoint_message(stamp, waypoint))
        if (
            runner.active
            and runner.stage == LANDING
            and self._landing_asked != runner.plan.id
            and self._land.service_is_ready()
        ):
            self._landing_asked = runner.plan.id
            self._land.call_async(Trigger.Request())
        if self._route.get_subscription_count():
            self._route.publish(messages.path_message(stamp, mission.navigators.route(0)))
        if abs(stamp - self._shown) >= _SHOW_PERIOD or runner.words() != self._said:
            self._shown = stamp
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

    def _report_if_changed(self) -> None:
        if self._runner.words() != self._said:
            self._report()

    def _report(self, refusal: str = "") -> None:
        going_well = self._runner.outcome in (None, outcome.FLYING, outcome.REACHED, outcome.CANCELLED) and not refusal
        self._said, status = self._runner.words(), self._runner.status()
        status = replace(status, refused=self._requests.refused, refusal=self._requests.refusal)
        self.report(OK if going_well else WARN, refusal or self._said, status, at_once=True)


def main() -> int:
    return run_node(MissionNode)


if __name__ == "__main__":
    sys.exit(main())
