"""Angles and rotations. Frames follow REP 103; quaternions are (x, y, z, w)."""

from __future__ import annotations

import math
from typing import TypeAlias, TypeVar

import numpy as np

from uav_core.kernel import Array, array_kernel, kernel

GRAVITY = 9.81  # m/s^2
Quaternion: TypeAlias = tuple[float, float, float, float]
Coordinate = TypeVar("Coordinate", float, Array)

# Columns: the optical frame's right, down and forward axes, in a forward-left-up camera frame.
OPTICAL_AXES = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])


@kernel
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def wrap(angle: float) -> float:
    """The same angle in [-π, π)."""
    return angle - 2 * math.pi * math.floor((angle + math.pi) / (2 * math.pi))


@kernel
def length(x: float, y: float) -> float:
    """`math.hypot` without its guard against overflow, which is most of its cost when compiled."""
    return math.sqrt(x * x + y * y)


@kernel
def rotate(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    """Turn a vector counter-clockwise. With the yaw: body to `odom`; with `-sin`: `odom` to body."""
    return x * cos - y * sin, x * sin + y * cos


@array_kernel
def rotate_points(x: Array, y: Array, cos: float, sin: float) -> tuple[Array, Array]:
    """`rotate` for arrays."""
    return x * cos - y * sin, x * sin + y * cos


def quaternion_from_euler(roll: float, pitch: float, yaw: float) -> Quaternion:
    """Yaw about z, then pitch about the new y, then roll about the new x; radians."""
    cr, sr = math.cos(roll / 2), math.sin(roll / 2)
    cp, sp = math.cos(pitch / 2), math.sin(pitch / 2)
    cy, sy = math.cos(yaw / 2), math.sin(yaw / 2)
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )


def matrix_from_quaternion(quaternion: Quaternion) -> Array:
    """The rotation matrix; all NaN for a quaternion of no length, which is no attitude."""
    x, y, z, w = quaternion
    norm = x * x + y * y + z * z + w * w
    s = 2 / norm if norm > 1e-12 else math.nan
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)],
        ]
    )


def matrix_from_euler(roll: float, pitch: float, yaw: float) -> Array:
    return matrix_from_quaternion(quaternion_from_euler(roll, pitch, yaw))


def euler_from_matrix(rotation: Array) -> tuple[float, float, float]:
    """Roll, pitch and yaw in radians."""
    return (
        math.atan2(rotation[2, 1], rotation[2, 2]),
        math.atan2(-rotation[2, 0], math.hypot(rotation[0, 0], rotation[1, 0])),
        math.atan2(rotation[1, 0], rotation[0, 0]),
    )
