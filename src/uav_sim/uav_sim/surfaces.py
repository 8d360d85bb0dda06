"""Triangles and axis-aligned blocks, in a bounding volume hierarchy that answers rays and distances exactly."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uav_core.jit import compiled
from uav_core.kernel import Array, kernel
from uav_core.motion import Point, cross, distance, dot, minus, nearest_on_segment
from uav_core.struct import Struct

_LEAF = 6  # solids
DEEPEST = 96  # levels: below 64, nodes are split by count, which halves them


class Node(Struct):
    """Nodes are in depth-first order, so a node's first child is the next one."""

    x_min: np.float32
    y_min: np.float32
    z_min: np.float32
    x_max: np.float32
    y_max: np.float32
    z_max: np.float32
    first: np.int32  # of its solids
    count: np.int32  # of them; 0 unless it is a leaf
    after: np.int32  # the node that follows all of its descendants


class Surfaces(NamedTuple):
    """Coordinates are float32 from `origin`, so that those of a survey lose no precision."""

    origin: Point
    nodes: Array
    solids: Array  # [n, 9]: a triangle's three corners; or a block's lowest and highest corner, and then NaN

    def extent(self) -> Array:
        """The lowest and the highest corner of all, in the world's frame."""
        return np.reshape(self.nodes[0].item()[:6], (2, 3)) + self.origin


NO_SURFACES = Surfaces(Point(0.0, 0.0, 0.0), Node.zeros(0), np.zeros((0, 9), np.float32))


def build_surfaces(meshes: Sequence[tuple[Array, Array]], blocks: Sequence[Array] = ()) -> Surfaces:
    """`meshes` holds vertices and faces, and `blocks` arrays of [n, 6]; all in the world's frame."""
    meshes, blocks = [mesh for mesh in meshes if len(mesh[1])], [part for part in blocks if len(part)]
    if not meshes and not blocks:
        return NO_SURFACES
    corners = [vertices for vertices, _ in meshes] + [part[:, :3] for part in blocks]
    origin = np.round(np.mean([(part.min(axis=0) + part.max(axis=0)) / 2 for part in corners], axis=0))
    solids = np.empty((sum(len(faces) for _, faces in meshes) + sum(map(len, blocks)), 9), np.float32)
    done = 0
    for vertices, faces in meshes:
        (vertices - origin).astype(np.float32).take(
            faces, 0, solids[done : done + len(faces)].reshape(-1, 3, 3), "clip"
        )
        done += len(faces)
    for part in blocks:
        np.subtract(part, np.tile(origin, 2), out=solids[done : done + len(part), :6], casting="same_kind")
        done += len(part)
    solids[len(solids) - sum(map(len, blocks)) :, 6:] = np.nan
    nodes = np.empty(2 * len(solids), Node.DTYPE)
    return Surfaces(Point(*map(float, np.ravel(origin))), nodes[: _build(solids, nodes)].copy(), solids)


@kernel
def is_block(solids: Array, index: int) -> bool:
    return math.isnan(solids[index, 6])


@kernel
def corner(solids: Array, index: int, which: int) -> Point:
    return Point(
        np.float64(solids[index, 3 * which]),
        np.float64(solids[index, 3 * which + 1]),
        np.float64(solids[index, 3 * which + 2]),
    )


@kernel
def _span(solids: Array, index: int, axis: int) -> tuple[float, float]:
    a, b = solids[index, axis], solids[index, axis + 3]
    c = a if is_block(solids, index) else solids[index, axis + 6]
    return min(a, b, c), max(a, b, c)


@compiled
def _build(solids: Array, nodes: Array) -> int:
    """Sort the solids in place, halving each node's longest side. Returns the number of nodes."""
    pending, top, count = np.zeros((DEEPEST + 1, 3), np.int64), 1, 0
    pending[0, 1] = len(solids)
    limits = np.empty((4, 3), np.float32)  # lowest and highest: of the solids, and of their centres doubled
    while top > 0:
        top -= 1
        first, end, depth = pending[top, 0], pending[top, 1], pending[top, 2]
        limits[0::2], limits[1::2] = np.inf, -np.inf
        for index in range(first, end):
            for axis in range(3):
                low, high = _span(solids, index, axis)
                limits[0, axis], limits[1, axis] = min(limits[0, axis], low), max(limits[1, axis], high)
                limits[2, axis], limits[3, axis] = min(limits[2, axis], low + high), max(limits[3, axis], low + high)
        node, count = nodes[count], count + 1
        node.x_min, node.y_min, node.z_min = limits[0, 0], limits[0, 1], limits[0, 2]
        node.x_max, node.y_max, node.z_max = limits[1, 0], limits[1, 1], limits[1, 2]
        node.first, node.count = first, (end - first) * (end - first <= _LEAF)
        if node.count > 0:
            continue
        axis = 0
        for other in (1, 2):
            axis = other if limits[3, other] - limits[2, other] > limits[3, axis] - limits[2, axis] else axis
        middle = first
        for index in range(first, end):
            low, high = _span(solids, index, axis)
            if low + high < (limits[2, axis] + limits[3, axis]) / 2:
                for column in range(9):
                    solids[index, column], solids[middle, column] = solids[middle, column], solids[index, column]
                middle += 1
        middle = middle if first < middle < end and depth < 64 else (first + end) // 2
        pending[top, 0], pending[top, 1], pending[top, 2] = middle, end, depth + 1
        pending[top + 1, 0], pending[top + 1, 1], pending[top + 1, 2] = first, middle, depth + 1
        top += 2
    for index in range(count - 1, -1, -1):
        nodes[index].after = index + 1 if nodes[index].count > 0 else nodes[nodes[index + 1].after].after
    return count


@kernel
def node_box(node: Node) -> tuple[Point, Point]:
    low = Point(np.float64(node.x_min), np.float64(node.y_min), np.float64(node.z_min))
    return low, Point(np.float64(node.x_max), np.float64(node.y_max), np.float64(node.z_max))


@kernel
def _box_distance(low: Point, high: Point, point: Point) -> float:
    x, y = max(low.x - point.x, point.x - high.x, 0.0), max(low.y - point.y, point.y - high.y, 0.0)
    return math.sqrt(x * x + y * y + max(low.z - point.z, point.z - high.z, 0.0) ** 2)


@kernel
def _triangle_distance(a: Point, b: Point, c: Point, point: Point) -> float:
    normal = cross(minus(b, a), minus(c, a))
    least, over = math.inf, dot(normal, normal) > 1e-24
    for start, end in ((a, b), (b, c), (c, a)):
        over = over and dot(cross(minus(end, start), minus(point, start)), normal) >= 0
        least = min(least, distance(nearest_on_segment(start, end, point), point))
    return abs(dot(minus(point, a), normal)) / math.sqrt(dot(normal, normal)) if over else least


@kernel
def surface_distance(nodes: Array, solids: Array, point: Point, most: float) -> float:
    """From a point, given from the origin, to the nearest solid; `most` if none is nearer."""
    index = 0
    while index < len(nodes):
        node = nodes[index]
        low, high = node_box(node)
        near = _box_distance(low, high, point) < most
        for solid in range(node.first, node.first + node.count * near):
            a, b = corner(solids, solid, 0), corner(solids, solid, 1)
            gap = (
                _box_distance(a, b, point)
                if is_block(solids, solid)
                else _triangle_distance(a, b, corner(solids, solid, 2), point)
            )
            most = min(most, gap)
        index = index + 1 if near else node.after
    return most


@kernel
def box_hit(low: Point, high: Point, per: Point) -> float:
    """Where a ray from (0, 0, 0) enters a box, or infinity. `per` holds the reciprocals of its direction."""
    x0, x1, y0, y1, z0, z1 = low.x * per.x, high.x * per.x, low.y * per.y, high.y * per.y, low.z * per.z, high.z * per.z
    enter = max(max(min(x0, x1), min(y0, y1)), max(min(z0, z1), 0.0))
    return enter if enter <= min(min(max(x0, x1), max(y0, y1)), max(z0, z1)) else math.inf


@kernel
def triangle_hit(first: float, second: float, third: float, volume: float) -> float:
    """Where a ray from (0, 0, 0) meets the triangle a, b, c; or infinity.

    The first three are the ray's dot products with b x c, c x a and a x b, and `volume` is a . (b x c).
    """
    total = first + second + third
    slack = -1e-9 * total * total  # so that no ray slips between two triangles that share an edge
    inside = min(min(first * total, second * total), third * total) >= slack and volume * total > 0
    return volume / total if inside else math.inf


@kernel
def reciprocal(way: Point) -> Point:
    return Point(1 / (way.x + 1e-30), 1 / (way.y + 1e-30), 1 / (way.z + 1e-30))


@kernel
def surface_hit(nodes: Array, solids: Array, start: Point, way: Point, most: float) -> float:
    """How many lengths of `way` a ray runs before it hits; `most` if it hits nothing sooner."""
    index, per = 0, reciprocal(way)
    while index < len(nodes):
        node = nodes[index]
        low, high = node_box(node)
        slack = Point(1e-6, 1e-6, 1e-6)  # for a ray that runs along a box's face
        near = box_hit(minus(minus(low, start), slack), minus(high, minus(start, slack)), per) < most
        for solid in range(node.first, node.first + node.count * near):
            a, b = minus(corner(solids, solid, 0), start), minus(corner(solids, solid, 1), start)
            if is_block(solids, solid):
                most = min(most, box_hit(a, b, per))
            else:
                c = minus(corner(solids, solid, 2), start)
                across = cross(b, c)
                most = min(
                    most, triangle_hit(dot(way, across), dot(way, cross(c, a)), dot(way, cross(a, b)), dot(a, across))
                )
        index = index + 1 if near else node.after
    return most
