"""A world in the forms that pictures need."""

from __future__ import annotations

import math
from dataclasses import replace

import cv2
import numpy as np

from uav_core.geometry import matrix_from_euler, rotate_points
from uav_core.kernel import Array
from uav_core.settings.cameras import Camera
from uav_sim.render import SKY_DISTANCE, render_depth
from uav_sim.scene import build_scene, drops
from uav_sim.shapes import centre
from uav_sim.world import World

_PIXELS = 640  # along a picture's longer side
_CIRCLE = np.stack((np.cos(np.linspace(0, 2 * np.pi, 24)), np.sin(np.linspace(0, 2 * np.pi, 24))), axis=1)
_SQUARE = np.array([(-1.0, -1), (1, -1), (1, 1), (-1, 1)])


def outlines(obstacles: Array, t: float) -> list[Array]:
    polygons = []
    for item in obstacles:
        corners = _SQUARE * (item.half_x, item.half_y) if item.half_x else _CIRCLE * item.radius
        polygons.append(
            np.column_stack(rotate_points(corners[:, 0], corners[:, 1], item.cos, item.sin)) + centre(item, t)
        )
    return polygons


def _unroofed(world: World) -> World:
    """Without the raised shapes that reach the top of the bounds, which would hide all the rest."""
    shapes, bounds = world.obstacles, world.bounds
    return replace(world, obstacles=shapes[(shapes["top"] < bounds.z_max - 1e-6) | (shapes["bottom"] <= bounds.z_min)])


def relief(world: World) -> Array:
    """The height of the highest thing in each pixel [north, east] of the bounds; NaN where there is nothing."""
    low, span = np.array(world.bounds[:2]), np.subtract(world.bounds[2:4], world.bounds[:2])
    columns, rows = counts = np.ceil(span / span.max() * _PIXELS).astype(int)
    heights = np.full((rows, columns), 0.0 if world.ground else np.nan)
    if len(world.surfaces.solids):
        top = world.surfaces.extent()[1, 2] + 1
        places = low + (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * span / counts
        scene = build_scene([replace(world, obstacles=world.obstacles[:0])])
        heights = top - drops(scene, np.insert(places, 2, top, axis=1), -1.0).reshape(rows, columns)
    tops, shapes = np.full_like(heights, -np.inf), np.sort(_unroofed(world).obstacles, order="top")
    for outline, top in zip(outlines(shapes, 0.0), shapes["top"].tolist()):
        corners = np.clip(((outline - low) / span * counts - 0.5) * 16, -1e8, 1e8)
        cv2.fillConvexPoly(tops, corners.round().astype(np.int32), top, shift=4)
    heights = np.fmax(heights, tops)
    return np.where(np.isfinite(heights), heights, np.nan)


def gaps(world: World, points: Array) -> tuple[Array, Array]:
    """The room beneath and above each row of x, y and z (m); infinity where nothing is there."""
    scene = build_scene([world])
    return drops(scene, points, -1.0), drops(scene, points, 1.0)


def oblique_view(world: World, ground: float) -> Array:
    """[row, column, xyz]: what a camera sees from high over the south-west corner; NaN outside the bounds."""
    low, high = np.array(world.bounds[:2]), np.array(world.bounds[2:4])
    camera, far = Camera(x=0.0, width=_PIXELS, height=_PIXELS * 3 // 4, fov=40.0), 1.5 * math.dist(low, high)
    rotation = matrix_from_euler(0.0, math.radians(35), math.radians(60))
    position = np.append((low + high) / 2, ground) - far * rotation[:, 0]
    depth = render_depth(build_scene([_unroofed(world)]), 0.0, camera, position, rotation, far=SKY_DISTANCE)
    (fx, fy, cx, cy), (v, u) = camera.intrinsics(), np.indices(depth.shape)
    rays = np.stack(((u - cx) / fx, (v - cy) / fy, np.ones(depth.shape)), axis=-1) @ (rotation @ camera.rotation()).T
    points = position + rays * np.where(depth < 1.6 * far, depth, np.nan)[..., None]  # beyond that is the sky
    return np.where(
        ((points[..., :2] > low - 1) & (points[..., :2] < high + 1)).all(axis=-1)[..., None], points, np.nan
    )
