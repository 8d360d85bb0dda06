"""One implementation for flight and for training.

A kernel is a function of one vehicle, written in the part of Python and NumPy that Numba compiles. The
nodes call it as it is, and so never load Numba; the simulator compiles it into loops over a batch (see
`uav_core.jit`). A kernel reads its settings as `config.section.name`, from a `Config` or from the record
that `Config.record` makes. Its state is a NumPy record, which zeroing resets.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of a structured array
Bounds: TypeAlias = tuple[float, float, float, float]  # x_min, y_min, x_max, y_max in m
Function = TypeVar("Function", bound=Callable[..., Any])

NO_BOUNDS: Bounds = (-1e9, -1e9, 1e9, 1e9)
FAR = 1e6  # m: stands for infinity where that would make NaNs or defeat vectorising
KERNELS: set[Callable[..., Any]] = set()


class Motion(NamedTuple):
    """A vehicle's odometry in the plane, in the `odom` frame."""

    t: float  # s
    x: float  # m east
    y: float  # m north
    yaw: float  # rad, counter-clockwise from east
    vx: float  # m/s east
    vy: float  # m/s north
    yaw_rate: float  # rad/s


def kernel(function: Function) -> Function:
    """Mark a function as callable from compiled code. The function itself is unchanged."""
    KERNELS.add(function)
    return function


def new_state(dtype: np.dtype[Any]) -> Record:
    """A fresh state for one vehicle."""
    return np.zeros(1, dtype)[0]


# Primitives for which the quick way differs between NumPy and compiled code; `uav_core.jit` has the other.


def bearing_of(x: Any, y: Any) -> Any:
    """atan2(y, x), of numbers or of arrays."""
    return np.arctan2(y, x) if isinstance(x, np.ndarray) else math.atan2(y, x)


def direction(angle: float) -> tuple[float, float]:
    """The cosine and the sine."""
    return math.cos(angle), math.sin(angle)


def smallest(function: Callable[..., Any], x: Array, y: Array, cos: Array, sin: Array, size: float) -> Array:
    """For each direction (cos, sin), the least over the points (x, y) of a kernel that takes numbers or arrays.

    It is FAR if there are no points.
    """
    return function(x, y, cos[:, None], sin[:, None], size).min(axis=1, initial=FAR)
