"""uav_viz: transforms, the trail, the obstacle cloud, the markers and the depth previews, for rviz2."""

from __future__ import annotations

import importlib.util
import sys
from collections import deque
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TwistStamped, WrenchStamped
from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import LaserScan, PointCloud2
from visualization_msgs.msg import MarkerArray

from uav_core import topics
from uav_core.motion import Command
from uav_core.ros import messages, readers
from uav_core.ros.node import LATCHED, OK, STATUSES, WARN, StackNode, run_node
from uav_core.ros.scans import ScanReader
from uav_core.scan import SECTORS, sectors_of
from uav_core.state import History
from uav_core.statuses import MissionStatus
from uav_viz import markers, shapes, transforms
from uav_viz.previews import Previews

_TRAIL_SPACING, _TRAIL_POINTS = 0.5, 2000  # m


class VisualizerNode(StackNode):
    """It subscribes to no stream until something subscribes to it, so that unwatched it costs the flight nothing."""

    def __init__(self) -> None:
        super().__init__(topics.VISUALIZER, ("vehicle", "cameras", "mission", "search"))
        self._history, self._trail = History(), deque[Any](maxlen=_TRAIL_POINTS)
        self._sectors, self._force = np.full(SECTORS, np.nan), (0.0, 0.0)
        self._commands: dict[str, Command] = {}
        self._goal: tuple[float, ...] = ()
        self._inputs: list[Any] = []
        self._scans, self._previews = ScanReader(self), Previews(self)
        kinds = {topics.TRAIL: Path, topics.MARKERS: MarkerArray, topics.CLOUD: PointCloud2}
        self._outputs = {topic: self.publisher(kind, topic) for topic, kind in kinds.items()}
        self._installed = all(map(importlib.util.find_spec, ("tf2_msgs", "sensor_msgs_py")))
        if self._installed:
            from tf2_msgs.msg import TFMessage

            self._outputs[topics.TF] = self.publisher(TFMessage, topics.TF)
            self._static = self.publisher(TFMessage, topics.TF_STATIC, LATCHED)
            self._static.publish(TFMessage(transforms=transforms.camera_transforms(self.config, 0)))
        self.report(
            *((OK, "running") if self._installed else (WARN, "transforms and the point cloud need a ROS install"))
        )
        self.every(0.5, self._attend)
        self.every(0.1, self._draw)

    def _watched(self, topic: str) -> bool:
        return topic in self._outputs and self._outputs[topic].get_subscription_count() > 0

    def _attend(self) -> None:
        watched = any(map(self._watched, self._outputs))
        while self._inputs and not watched:
            self.destroy_subscription(self._inputs.pop())
        if watched and not self._inputs:
            inputs: list[Any] = [
                (Odometry, topics.ODOM, self._take_odometry),
                (LaserScan, topics.SCAN, self._take_scan),
            ]
            inputs += [(WrenchStamped, topics.FORCE, self._take_force)]
            commands = [
                (TwistStamped, topic, partial(self._take_command, name))
                for name, topic in shapes.COMMAND_TOPICS.items()
            ]
            self._inputs = [self.subscribe(*entry) for entry in (*inputs, *commands)]
            self._inputs.append(self.subscribe(DiagnosticStatus, topics.STATUS, self._take_status, STATUSES))
        if self._history.newest and self._watched(topics.TRAIL):
            self._outputs[topics.TRAIL].publish(messages.path_message(self._history.newest.stamp, self._trail))

    def _take_odometry(self, message: Odometry) -> None:
        state = readers.state_of(message)
        if not self._history.add(state):
            return
        if not self._trail or np.linalg.norm(state.position - self._trail[-1]) > _TRAIL_SPACING:
            self._trail.append(state.position)
        if self._watched(topics.TF):
            publisher = self._outputs[topics.TF]
            publisher.publish(publisher.msg_type(transforms=[transforms.body_transform(state)]))

    def _take_scan(self, message: LaserScan) -> None:
        scan, state = self._scans.read(message).scan, self._history.at(readers.stamp_of(message))
        self._sectors = sectors_of(scan)[:, 0]
        if state and self._installed and self._watched(topics.CLOUD):
            from sensor_msgs_py.point_cloud2 import create_cloud_xyz32

            points = shapes.scan_points(shapes.pose_of(state.motion()), scan)
            header = messages.stamped(PointCloud2, state.stamp, topics.ODOM_FRAME).header
            self._outputs[topics.CLOUD].publish(
                create_cloud_xyz32(header, np.insert(points, 2, state.position[2], axis=1).astype(np.float32))
            )

    def _take_force(self, message: WrenchStamped) -> None:
        self._force = (message.wrench.force.x, message.wrench.force.y)

    def _take_command(self, name: str, message: TwistStamped) -> None:
        self._commands[name] = Command(*np.nan_to_num(readers.command_of(message), posinf=0, neginf=0))

    def _take_status(self, status: DiagnosticStatus) -> None:
        if mission := MissionStatus.read(status):
            self._goal = mission.goal

    def _draw(self) -> None:
        state = self._history.newest
        if state and self._watched(topics.MARKERS):
            drawn = markers.vehicle_markers(self.config, state, self._sectors, self._commands, self._force)
            self._outputs[topics.MARKERS].publish(
                MarkerArray(markers=drawn + markers.mission_markers(self.config, state, self._goal))
            )


def main() -> int:
    return run_node(VisualizerNode)


if __name__ == "__main__":
    sys.exit(main())
