"""Obstacles as polygons, for pictures."""

from __future__ import annotations

import numpy as np

from uav_core.geometry import rotate
from uav_core.kernel import Array
from uav_sim.shapes import centre

_CIRCLE = np.stack((np.cos(np.linspace(0, 2 * np.pi, 24)), np.sin(np.linspace(0, 2 * np.pi, 24))), axis=1)
_SQUARE = np.array([(-1.0, -1), (1, -1), (1, 1), (-1, 1)])


def outlines(obstacles: Array, t: float) -> list[Array]:
    polygons = []
    for item in obstacles:
        corners = _SQUARE * (item["half_x"], item["half_y"]) if item["half_x"] else _CIRCLE * item["radius"]
        polygons.append(
            np.column_stack(rotate(corners[:, 0], corners[:, 1], item["cos"], item["sin"])) + centre(item, t)
        )
    return polygons
