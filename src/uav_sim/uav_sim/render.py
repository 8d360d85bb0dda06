"""Depth images of the obstacles, the ground and the sky."""

from __future__ import annotations

import math

import numpy as np

from uav_core.jit import compiled
from uav_core.kernel import Array, Record, kernel
from uav_core.settings.cameras import Camera
from uav_sim.shapes import centre, ray_span

DRAW_DISTANCE = 150.0  # m: obstacles further off are not drawn
SKY_DISTANCE = 16_300.0  # m: AirSim's sky is a sphere of about this radius


def render_depth(obstacles: Array, t: float, camera: Camera, position: Array, rotation: Array) -> Array:
    """Planar depth (m, float32) from a camera on a body at `position` and `rotation` in the world frame."""
    image = np.empty((camera.height, camera.width), np.float32)
    origin = position + rotation @ camera.position()
    _render(obstacles, float(t), origin, rotation @ camera.rotation(), camera.intrinsics()[0], image)
    return image


@kernel
def _ray(axes: Array, right: float, down: float) -> tuple[float, float, float]:
    return (
        axes[0, 0] * right + axes[0, 1] * down + axes[0, 2],
        axes[1, 0] * right + axes[1, 1] * down + axes[1, 2],
        axes[2, 0] * right + axes[2, 1] * down + axes[2, 2],
    )


@kernel
def _outline(obstacle: Record, x: float, y: float, z: float, axes: Array) -> tuple[float, float, float, float]:
    """Tangents right and down (least, most, least, most) that bound an obstacle whose foot is at (x, y, z)."""
    left, right, top, bottom = math.inf, -math.inf, math.inf, -math.inf
    behind = 0
    for corner in range(8):
        dx = x + (obstacle["radius"] if corner & 1 else -obstacle["radius"])
        dy = y + (obstacle["radius"] if corner & 2 else -obstacle["radius"])
        dz = z + (obstacle["height"] if corner & 4 else 0.0)
        depth = dx * axes[0, 2] + dy * axes[1, 2] + dz * axes[2, 2]
        if depth < 1e-3:
            behind += 1
            continue
        u = (dx * axes[0, 0] + dy * axes[1, 0] + dz * axes[2, 0]) / depth
        v = (dx * axes[0, 1] + dy * axes[1, 1] + dz * axes[2, 1]) / depth
        left, right, top, bottom = min(left, u), max(right, u), min(top, v), max(bottom, v)
    if behind == 8:
        return 1e3, 1e3, 1e3, 1e3
    if behind > 0:
        return -1e3, 1e3, -1e3, 1e3
    return left, right, top, bottom


@compiled
def _render(obstacles: Array, t: float, origin: Array, axes: Array, focal: float, image: Array) -> None:
    height, width = image.shape
    cx, cy = (width - 1) / 2, (height - 1) / 2
    for row in range(height):
        for column in range(width):
            dx, dy, dz = _ray(axes, (column - cx) / focal, (row - cy) / focal)
            sky = SKY_DISTANCE / math.sqrt(dx * dx + dy * dy + dz * dz)
            image[row, column] = min(sky, max(origin[2], 0.0) / -dz) if dz < 0 else sky
    for obstacle in obstacles:
        x, y = centre(obstacle, t)
        x, y = origin[0] - x, origin[1] - y
        if x * x + y * y > (DRAW_DISTANCE + obstacle["radius"]) ** 2:
            continue
        left, right, top, bottom = _outline(obstacle, -x, -y, -origin[2], axes)
        for row in range(max(math.ceil(cy + top * focal), 0), min(math.floor(cy + bottom * focal) + 1, height)):
            for column in range(max(math.ceil(cx + left * focal), 0), min(math.floor(cx + right * focal) + 1, width)):
                dx, dy, dz = _ray(axes, (column - cx) / focal, (row - cy) / focal)
                enter, leave = ray_span(obstacle, x, y, dx, dy)
                enter = max(enter, 0.0)
                if origin[2] + enter * dz > obstacle["height"]:  # over the wall, and perhaps onto the roof
                    enter = (obstacle["height"] - origin[2]) / dz if dz < 0 else math.inf
                if enter <= leave and enter < image[row, column]:
                    image[row, column] = enter
