"""Depth images: for each pixel, its ray's first hit. Each solid is tried only on the pixels that it may cover."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from uav_core.jit import compiled
from uav_core.kernel import Array, kernel
from uav_core.motion import Point, between, cross, dot, minus
from uav_core.settings.cameras import Camera
from uav_sim.scene import Scene
from uav_sim.shapes import Obstacle, centre, ray_hit
from uav_sim.surfaces import DEEPEST, box_hit, corner, is_block, node_box, reciprocal, triangle_hit

DRAW_DISTANCE = 150.0  # m: solids further off may be left out
SKY_DISTANCE = 16_300.0  # m: AirSim's sky is a sphere of about this radius


class Eye(NamedTuple):
    right: Point  # the optical frame's axes, in the world's
    down: Point
    forward: Point
    focal: float  # pixels
    width: int
    height: int
    far: float  # m


class Patch(NamedTuple):
    """A rectangle of pixels; `right` and `bottom` are just past it."""

    left: int
    right: int
    top: int
    bottom: int
    nearest: float  # m: no depth in it is less


def render_depth(
    scene: Scene, t: float, camera: Camera, position: Array, rotation: Array, world: int = 0, far: float = DRAW_DISTANCE
) -> Array:
    """Planar depth (m, float32) from a camera on a body at `position` and `rotation` in the world's frame."""
    image, pose = np.empty((camera.height, camera.width), np.float32), rotation @ camera.mount
    pose[:, 0] += position
    _render(scene, world, float(t), pose, camera.intrinsics()[0], float(far), image)
    return image


@kernel
def _ray(eye: Eye, column: int, row: int) -> Point:
    right, down = (column - (eye.width - 1) / 2) / eye.focal, (row - (eye.height - 1) / 2) / eye.focal
    return Point(
        eye.forward.x + down * eye.down.x + right * eye.right.x,
        eye.forward.y + down * eye.down.y + right * eye.right.y,
        eye.forward.z + down * eye.down.z + right * eye.right.z,
    )


@kernel
def _extent(axis: Point, middle: Point, half: Point) -> tuple[float, float]:
    spread = abs(axis.x) * half.x + abs(axis.y) * half.y + abs(axis.z) * half.z
    return dot(axis, middle) - spread, dot(axis, middle) + spread


@kernel
def _pixels(low: float, high: float, focal: float, count: int) -> tuple[int, int]:
    """Those whose tangent lies between two."""
    first, last = (count - 1) / 2 + focal * low - 1e-6, (count - 1) / 2 + focal * high + 1e-6
    return math.ceil(min(max(first, 0.0), count)), math.floor(min(max(last, -1.0), count - 1)) + 1


@kernel
def _patch_of_box(eye: Eye, low: Point, high: Point) -> Patch:
    """The corners are given from the camera."""
    middle = between(low, high, 0.5)
    half = minus(high, middle)
    near, far = _extent(eye.forward, middle, half)
    gap = Point(max(low.x, -high.x, 0.0), max(low.y, -high.y, 0.0), max(low.z, -high.z, 0.0))
    if far <= 0 or dot(gap, gap) > eye.far * eye.far:
        return Patch(0, 0, 0, 0, near)
    most, least = 1 / max(near, 1e-9), 1 / far
    (x0, x1), (y0, y1) = _extent(eye.right, middle, half), _extent(eye.down, middle, half)
    left, right = _pixels(min(x0 * most, x0 * least), max(x1 * most, x1 * least), eye.focal, eye.width)
    top, bottom = _pixels(min(y0 * most, y0 * least), max(y1 * most, y1 * least), eye.focal, eye.height)
    return Patch(left, right, top, bottom, near)


@kernel
def _shows(patch: Patch, image: Array) -> bool:
    """Whether anything in the patch could lie before what is drawn already."""
    nearest = np.float32(patch.nearest)
    for row in range(patch.top, patch.bottom):
        shows = False
        for column in range(patch.left, patch.right):
            shows |= image[np.uintp(row), np.uintp(column)] > nearest
        if shows:
            return True
    return False


@kernel
def _draw_block(eye: Eye, low: Point, high: Point, pers: Array, image: Array) -> None:
    patch = _patch_of_box(eye, low, high)
    for line in range(patch.top, patch.bottom):
        for place in range(patch.left, patch.right):
            row, column = np.uintp(line), np.uintp(place)
            per = Point(pers[0, row, column], pers[1, row, column], pers[2, row, column])
            image[row, column] = min(image[row, column], np.float32(box_hit(low, high, per)))


@kernel
def _draw_triangle(eye: Eye, a: Point, b: Point, c: Point, image: Array) -> None:
    left = top = math.inf
    right = bottom = -math.inf
    for start, end in ((a, b), (b, c), (c, a)):
        before, after = dot(start, eye.forward) - 1e-4, dot(end, eye.forward) - 1e-4
        # Its outline has the corners that are before the camera, and the places where an edge passes behind it.
        for point, counts in (
            (start, before > 0),
            (between(start, end, before / (before - after)), before * after < 0),
        ):
            if counts:
                u, v = dot(point, eye.right) / dot(point, eye.forward), dot(point, eye.down) / dot(point, eye.forward)
                left, right, top, bottom = min(left, u), max(right, u), min(top, v), max(bottom, v)
    columns, rows = _pixels(left, right, eye.focal, eye.width), _pixels(top, bottom, eye.focal, eye.height)
    first, second, third = cross(b, c), cross(c, a), cross(a, b)
    for row in range(rows[0], rows[1]):
        for column in range(columns[0], columns[1]):
            ray = _ray(eye, column, row)
            depth = np.float32(triangle_hit(dot(ray, first), dot(ray, second), dot(ray, third), dot(a, first)))
            image[np.uintp(row), np.uintp(column)] = min(image[np.uintp(row), np.uintp(column)], depth)


@kernel
def _draw_obstacle(eye: Eye, obstacle: Obstacle, start: Point, image: Array) -> None:
    """`start` is the camera, with x and y from the obstacle's centre."""
    half_x = half_y = obstacle.radius
    if obstacle.half_x > 0:
        half_x = abs(obstacle.cos) * obstacle.half_x + abs(obstacle.sin) * obstacle.half_y
        half_y = abs(obstacle.sin) * obstacle.half_x + abs(obstacle.cos) * obstacle.half_y
    low, high = Point(-half_x, -half_y, obstacle.bottom), Point(half_x, half_y, obstacle.top)
    patch = _patch_of_box(eye, minus(low, start), minus(high, start))
    for row in range(patch.top, patch.bottom):
        for column in range(patch.left, patch.right):
            if image[row, column] > patch.nearest:
                image[row, column] = min(image[row, column], ray_hit(obstacle, start, _ray(eye, column, row)))


@kernel
def _draw_surfaces(
    eye: Eye, nodes: Array, solids: Array, start: Point, pending: Array, pers: Array, image: Array
) -> None:
    """Near to far, so that most of what is hidden is passed over a node at a time."""
    pending[0], count = 0, 1
    while count > 0:
        count -= 1
        index = pending[count]
        node = nodes[index]
        low, high = node_box(node)
        if not _shows(_patch_of_box(eye, minus(low, start), minus(high, start)), image):
            continue
        for solid in range(node.first, node.first + node.count):
            a, b = minus(corner(solids, solid, 0), start), minus(corner(solids, solid, 1), start)
            if is_block(solids, solid):
                _draw_block(eye, a, b, pers, image)
            else:
                _draw_triangle(eye, a, b, minus(corner(solids, solid, 2), start), image)
        if node.count == 0:
            first, second = index + 1, int(nodes[index + 1].after)
            if _square_to(nodes, first, start) > _square_to(nodes, second, start):
                first, second = second, first
            pending[count], pending[count + 1], count = second, first, count + 2


@kernel
def _square_to(nodes: Array, index: int, start: Point) -> float:
    low, high = node_box(nodes[index])
    offset = minus(between(low, high, 0.5), start)
    return dot(offset, offset)


@kernel
def _column(pose: Array, index: int) -> Point:
    return Point(pose[0, index], pose[1, index], pose[2, index])


@compiled
def _render(scene: Scene, world: int, t: float, pose: Array, focal: float, far: float, image: Array) -> None:
    (height, width), grid, start = image.shape, scene.grids[world], _column(pose, 0)
    eye = Eye(_column(pose, 1), _column(pose, 2), _column(pose, 3), focal, width, height, far)
    floor = max(start.z, 0.0) if grid.ground else math.inf
    for row in range(height):
        for column in range(width):
            ray = _ray(eye, column, row)
            image[row, column] = min(SKY_DISTANCE / math.sqrt(dot(ray, ray)), floor / -ray.z if ray.z < 0 else math.inf)
    if grid.node_count > 0:
        pers = np.empty((3, height, width))
        for row in range(height):
            for column in range(width):
                pers[0, row, column], pers[1, row, column], pers[2, row, column] = reciprocal(_ray(eye, column, row))
        nodes, solids = scene.nodes[grid.first_node :], scene.solids[grid.first_solid :]
        _draw_surfaces(eye, nodes, solids, minus(start, grid.origin), np.empty(DEEPEST + 2, np.int64), pers, image)
    for obstacle in scene.obstacles[grid.first_obstacle : grid.first_obstacle + grid.obstacle_count]:
        x, y = centre(obstacle, t)
        _draw_obstacle(eye, obstacle, Point(start.x - x, start.y - y, start.z), image)
