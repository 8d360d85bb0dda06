"""From standard messages to our own types. Any object with the right fields will do, so this needs no ROS."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from uav_core import topics
from uav_core.errors import UavnavError
from uav_core.geometry import matrix_from_quaternion
from uav_core.kernel import Array
from uav_core.motion import Command, Point
from uav_core.scan import remounted, resample
from uav_core.state import NANOSECONDS, State

NEAREST_RANGE = 0.01  # m
_ENCODINGS = {"32FC1": "f4", "16UC1": "u2", "mono16": "u2"}


def stamp_of(message: Any) -> int:
    return message.header.stamp.sec * NANOSECONDS + message.header.stamp.nanosec


def vector_of(source: Any) -> Array:
    return np.array((source.x, source.y, source.z))


def state_of(message: Any) -> State:
    pose, twist, turn = message.pose.pose, message.twist.twist, message.pose.pose.orientation
    rotation = matrix_from_quaternion((turn.x, turn.y, turn.z, turn.w))
    return State(
        stamp_of(message),
        vector_of(pose.position),
        rotation,
        rotation @ vector_of(twist.linear),
        vector_of(twist.angular),
    )


def command_of(message: Any) -> Command:
    return Command(message.twist.linear.x, message.twist.angular.z, message.twist.linear.z)


def scan_of(message: Any, mount: Array | None = None) -> Array:
    """REP 117: -inf is something too near to measure, and a range below the minimum is no measurement.

    `mount` is the origin and the axes of the scan's frame in `base_link`, if it is another.
    """
    ranges = np.array(message.ranges, np.float32)
    too_near = ranges == -np.inf
    ranges[ranges < max(message.range_min, 1e-6)] = np.nan
    ranges[too_near] = max(message.range_min, NEAREST_RANGE)
    scan = resample(ranges, message.angle_min, message.angle_increment)
    return scan if mount is None else remounted(scan, mount)


def depth_of(message: Any) -> Array:
    """A view of the pixels: float32 metres or uint16 millimetres."""
    if message.encoding not in _ENCODINGS:
        raise UavnavError(f"its encoding is {message.encoding[:20]!r}, not 32FC1 or 16UC1")
    kind = np.dtype((">" if message.is_bigendian else "<") + _ENCODINGS[message.encoding])
    row = message.width * kind.itemsize
    if not (message.height and row and message.step >= row and len(message.data) >= message.step * message.height):
        raise UavnavError(f"{len(message.data)} bytes are not an image of {message.width}x{message.height}")
    pixels = np.ndarray((message.height, message.width), kind, message.data, strides=(message.step, kind.itemsize))
    return pixels.astype(kind.newbyteorder("="), copy=False)


def metres(depth: Array) -> Array:
    return depth * np.float32(0.001) if depth.dtype == np.uint16 else depth


def point_in_odom(frame: str, point: Any, state: State | None) -> Point:
    """A point given in odom, in no frame or in the body frame. A z of 0 is no height, as rviz2 means it."""
    frame, vector = frame.lstrip("/"), vector_of(point)
    if frame == topics.BODY_FRAME and state is not None:
        vector = state.position + state.rotation @ vector
    elif frame == topics.BODY_FRAME:
        raise UavnavError("it is in the body frame, and there is no odometry for its time")
    elif frame not in (topics.ODOM_FRAME, ""):
        raise UavnavError(f"its frame is {frame[:50]!r}, not {topics.ODOM_FRAME} or {topics.BODY_FRAME}")
    x, y, z = vector.tolist()
    if not math.hypot(x, y, z) < 1e7:
        raise UavnavError("its position is not finite, or absurdly far")
    return Point(x, y, z if point.z else math.nan)


def waypoint_of(message: Any, state: State | None) -> Point | None:
    """None says to stay, as does a waypoint that makes no sense."""
    position, frame = message.pose.position, message.header.frame_id
    try:
        staying = frame == topics.BODY_FRAME and position.x == position.y == 0
        return None if staying else point_in_odom(frame, position, state)
    except UavnavError:
        return None


def cells_of(message: Any) -> tuple[Array, tuple[float, float, float, float]]:
    """The cells [row, column], and their extent as x_min, x_max, y_min, y_max."""
    info, corner = message.info, message.info.origin.position
    extent = (corner.x, corner.x + info.width * info.resolution, corner.y, corner.y + info.height * info.resolution)
    return np.array(message.data, np.int8).reshape(info.height, info.width), extent
