"""Between AirSim's frames (world north-east-down, body forward-right-down) and ours (ENU, forward-left-up)."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from airsim_bridge.protocol import Struct
from uav_core.geo import SIMULATED_ORIGIN, Geo
from uav_core.geometry import euler_from_matrix, matrix_from_quaternion, quaternion_from_euler
from uav_core.kernel import Array

# Each is its own inverse.
WORLD = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
BODY = np.diag([1.0, -1, -1])


def read_vector(vector: Struct, axes: Array = WORLD) -> Array:
    return axes @ (vector["x_val"], vector["y_val"], vector["z_val"])


def write_vector(vector: Sequence[float] | Array, axes: Array = WORLD) -> Struct:
    return dict(zip(("x_val", "y_val", "z_val"), (axes @ vector).tolist()))


def read_rotation(turn: Struct) -> Array:
    return WORLD @ matrix_from_quaternion((turn["x_val"], turn["y_val"], turn["z_val"], turn["w_val"])) @ BODY


def write_rotation(rotation: Array) -> Struct:
    return dict(
        zip(("x_val", "y_val", "z_val", "w_val"), quaternion_from_euler(*euler_from_matrix(WORLD @ rotation @ BODY)))
    )


def write_pose(position: Sequence[float] | Array, rotation: Array) -> Struct:
    return {"position": write_vector(position), "orientation": write_rotation(rotation)}


def read_yaw_rate(degrees_clockwise: float) -> float:
    return -math.radians(degrees_clockwise)


def write_yaw_rate(yaw_rate: float) -> Struct:
    return {"is_rate": True, "yaw_or_rate": -math.degrees(yaw_rate)}


def read_geo_point(point: Struct) -> Geo:
    return Geo(point["latitude"], point["longitude"], point["altitude"])


def write_geo_point(offset: Array) -> Struct:
    """Of a place in the built-in simulator's odom."""
    return SIMULATED_ORIGIN.moved(*offset.tolist())._asdict()
