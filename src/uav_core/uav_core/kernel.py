"""One implementation for flight and for training.

A kernel is a function of one vehicle, written in the part of Python and NumPy that Numba compiles. A node calls it
for its vehicle, and the batch simulator calls it in a loop (see `uav_core.jit`). A kernel reads its settings as
`config.section.name`, from a `Config` or from the record that `Config.record` makes. Its state is a `Struct`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

FAR = 1e6  # m: stands for infinity where that would make NaNs or defeat vectorising
KERNELS: dict[Callable[..., Any], bool] = {}  # each with whether it may make arrays


def kernel(function: Function) -> Function:
    """Mark a function as callable from compiled code. The function itself is unchanged.

    It is compiled without reference counting, which would cost more than most kernels do, so it cannot make arrays.
    """
    KERNELS[function] = False
    return function


def array_kernel(function: Function) -> Function:
    """A `kernel` that makes arrays or returns them, or that calls one which does."""
    KERNELS[function] = True
    return function


# Primitives for which the quick way differs between NumPy and compiled code; `uav_core.jit` has the other.


def store(field: Any, values: tuple[float, ...]) -> None:
    """Assign to a Struct's field whose type is a named tuple."""
    for name, value in zip(field.dtype.names, values):
        field[name] = value


def lowest_bit(bits: Any) -> int:
    """The index of the lowest bit that is set in a uint64."""
    return (int(bits) & -int(bits)).bit_length() - 1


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
