"""Where a file's contents go in the world."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from uav_core import documents
from uav_core.kernel import Array
from uav_sim.geometry_files.checks import MAX_REACH, check_reach, field

PLACE_KEYS = ("up", "scale", "origin", "yaw", "at")
TILT_KEYS = ("roll", "pitch")
# For each axis that may point up, the roll and pitch that bring it to z, in degrees.
_UPRIGHT = {"z": (0, 0), "-z": (180, 0), "y": (90, 0), "-y": (-90, 0), "x": (0, -90), "-x": (0, 90)}
_BATCH = 100_000  # points moved at a time, so that a large file needs no second copy


class Placement(NamedTuple):
    """A point p of the file goes to `at + turn @ upright @ (scale * (p - origin))`."""

    up: str | None  # None leaves it to the file
    scale: Array | None  # along the file's own axes; None leaves it to the file
    origin: Array
    turn: Array
    at: Array

    def matrix(self, up: str = "z", unit: float = 1.0) -> Array:
        """The linear part, for a file that declares this up axis and this unit, in metres."""
        upright = rotation(*_UPRIGHT[self.up or up], 0)
        return self.turn @ upright * (unit if self.scale is None else self.scale)

    def apply(self, points: Array, up: str = "z", unit: float = 1.0) -> None:
        """Move float64 `points` into the world frame, in place."""
        matrix = self.matrix(up, unit)
        for start in range(0, len(points), _BATCH):
            batch = points[start : start + _BATCH]
            batch[:] = (batch - self.origin) @ matrix.T + self.at
        check_reach(points)


def read_placement(fields: dict[str, Any]) -> Placement:
    angles = (
        field(fields, key, lambda value: documents.number(value, -3600, 3600), 0) for key in ("roll", "pitch", "yaw")
    )
    return Placement(
        field(fields, "up", lambda value: documents.choice(value, _UPRIGHT)),
        field(fields, "scale", _scale),
        field(fields, "origin", lambda value: _point(value, math.inf), np.zeros(3)),  # in the file's unit
        rotation(*angles),
        field(fields, "at", lambda value: _point(value, MAX_REACH), np.zeros(3)),
    )


def rotation(roll: float, pitch: float, yaw: float) -> Array:
    """Right-handed turns about the fixed x, y and z axes, in that order and in degrees."""
    matrix = np.eye(3)
    for (a, b), degrees in (((1, 2), roll), ((2, 0), pitch), ((0, 1), yaw)):
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        if degrees % 90 == 0:  # exact, so that a point on the edge of a cell stays on it
            cos, sin = round(cos), round(sin)
        matrix[[a, b]] = cos * matrix[a] - sin * matrix[b], sin * matrix[a] + cos * matrix[b]
    return matrix


def _scale(value: object) -> Array:
    return np.array(documents.numbers(value if isinstance(value, (list, tuple)) else [value] * 3, 3, 1e-6, 1e6))


def _point(value: object, reach: float) -> Array:
    if isinstance(value, (list, tuple)) and len(value) == 2:
        value = [*value, 0]
    return np.array(documents.numbers(value, 3, -reach, reach))
