"""From our own types to standard messages."""

from __future__ import annotations

import array
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2, PointField

from uav_core import topics
from uav_core.geometry import euler_from_matrix, quaternion_from_euler
from uav_core.kernel import Array
from uav_core.motion import Command, Point
from uav_core.ros.readers import NEAREST_RANGE
from uav_core.settings.cameras import Camera
from uav_core.state import NANOSECONDS, State


def time_message(stamp: int) -> Time:
    return Time(sec=stamp // NANOSECONDS, nanosec=stamp % NANOSECONDS)


def stamped(kind: Any, stamp: int, frame: str) -> Any:
    message = kind()
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, NANOSECONDS)
    message.header.frame_id = frame
    return message


def set_vector(target: Any, values: Sequence[float] | Array) -> None:
    target.x, target.y, target.z = map(float, values)


def set_rotation(target: Any, rotation: Array) -> None:
    target.x, target.y, target.z, target.w = quaternion_from_euler(*euler_from_matrix(rotation))


def odometry_message(state: State) -> Odometry:
    message = stamped(Odometry, state.stamp, topics.ODOM_FRAME)
    message.child_frame_id = topics.BODY_FRAME
    set_vector(message.pose.pose.position, state.position)
    set_rotation(message.pose.pose.orientation, state.rotation)
    set_vector(message.twist.twist.linear, state.velocity @ state.rotation)  # the twist is in the child frame
    set_vector(message.twist.twist.angular, state.spin)
    return message


def command_message(stamp: int, command: Command) -> TwistStamped:
    message = stamped(TwistStamped, stamp, topics.BODY_FRAME)
    message.twist.linear.x, message.twist.angular.z, message.twist.linear.z = map(float, command)
    return message


def scan_message(stamp: int, ranges: Array, first_bearing: float, increment: float, reach: float) -> LaserScan:
    message = stamped(LaserScan, stamp, topics.BODY_FRAME)
    message.angle_min, message.angle_increment = float(first_bearing), increment
    message.angle_max = float(first_bearing) + increment * (len(ranges) - 1)
    message.range_min, message.range_max = NEAREST_RANGE, reach
    message.ranges.frombytes(ranges.astype(np.float32).tobytes())  # assigning would check each in Python
    return message


def image_message(stamp: int, camera: str, depth: Array) -> Image:
    message = stamped(Image, stamp, topics.optical_frame(camera))
    message.height, message.width = depth.shape
    message.encoding, message.step = "32FC1", 4 * message.width
    message.data = array.array("B", depth.astype("<f4", copy=False).tobytes())
    return message


def camera_info_message(stamp: int, name: str, camera: Camera) -> CameraInfo:
    message = stamped(CameraInfo, stamp, topics.optical_frame(name))
    fx, fy, cx, cy = camera.intrinsics()
    message.width, message.height, message.distortion_model = camera.width, camera.height, "plumb_bob"
    message.d = array.array("d", [0.0] * 5)
    message.k[:], message.r[:] = (fx, 0, cx, 0, fy, cy, 0, 0, 1), np.eye(3).ravel()
    message.p[:] = (fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0)
    return message


def waypoint_message(stamp: int, point: Point | None) -> PoseStamped:
    """With no point: the origin of base_link, which says to stay where the vehicle is. A z of 0 is no height."""
    message = stamped(PoseStamped, stamp, topics.BODY_FRAME if point is None else topics.ODOM_FRAME)
    if point is not None:
        set_vector(message.pose.position, (point.x, point.y, 0.0 if math.isnan(point.z) else point.z or 1e-9))
    return message


def cloud_message(stamp: int, points: Array) -> PointCloud2:
    """`points` is [n, 3], in odom."""
    fields = [PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1) for i, name in enumerate("xyz")]
    return records_message(stamp, fields, points.astype("<f4"))


def records_message(stamp: int, fields: list[PointField], rows: Array) -> PointCloud2:
    """A PointCloud2 with a point for each row of a two-dimensional array."""
    message = stamped(PointCloud2, stamp, topics.ODOM_FRAME)
    message.fields, message.height, message.width = fields, 1, len(rows)
    message.point_step, message.row_step = rows.shape[1] * rows.itemsize, rows.nbytes
    message.data.frombytes(rows.tobytes())
    return message


def path_message(stamp: int, points: Sequence[Sequence[float]] | Array) -> Path:
    message = stamped(Path, stamp, topics.ODOM_FRAME)
    for point in points:
        message.poses.append(stamped(PoseStamped, stamp, topics.ODOM_FRAME))
        set_vector(message.poses[-1].pose.position, point)
    return message


def grid_message(stamp: int, cells: Array, origin: Array, resolution: float) -> OccupancyGrid:
    message = stamped(OccupancyGrid, stamp, topics.ODOM_FRAME)
    message.info.height, message.info.width = cells.shape
    message.info.resolution = float(resolution)
    set_vector(message.info.origin.position, (*origin, 0))
    message.data = array.array("b", cells.astype(np.int8).tobytes())
    return message
