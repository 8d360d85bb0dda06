"""Triangles as a file holds them, before they are placed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.geometry_files.checks import MAX_TRIANGLES, MAX_VERTICES, check_count


class Surface(NamedTuple):
    vertices: Array  # [v, 3], in the file's own coordinates
    faces: Array  # [f, 3]
    up: str = "z"  # the axis that the file says is up
    unit: float = 1.0  # m: the file's unit of length


def fans(corners: Array, sizes: Array) -> Array:
    """Triangles for polygons whose vertex indices follow one another in `corners`, `sizes[i]` for polygon i."""
    if (sizes < 3).any():
        raise UavnavError("damaged or cut short: a face has fewer than three corners")
    check_count(int(sizes.sum()) - 2 * len(sizes), MAX_TRIANGLES, "triangles")
    if (sizes == 3).all():
        return corners.reshape(-1, 3)
    polygon = np.repeat(np.arange(len(sizes)), sizes - 2)
    first = (np.cumsum(sizes) - sizes)[polygon]
    second = np.arange(len(polygon)) + 2 * polygon + 1  # each earlier polygon has two more corners than triangles
    return np.column_stack((corners[first], corners[second], corners[second + 1]))


def joined(parts: Iterable[tuple[Array, Array, Array]]) -> Surface:
    """One surface from the parts of a scene: vertices, faces and a 4 x 4 transform for each."""
    kept = []
    vertex_count = face_count = 0
    for vertices, faces, transform in parts:  # counted first, since a small file can repeat a part very many times
        kept.append((vertices, faces, transform, vertex_count))
        vertex_count, face_count = vertex_count + len(vertices), face_count + len(faces)
        check_count(face_count, MAX_TRIANGLES, "triangles")
        check_count(vertex_count, MAX_VERTICES, "vertices")
    all_vertices, all_faces = np.empty((vertex_count, 3)), [np.empty((0, 3), np.int32)]
    for vertices, faces, transform, start in kept:
        _check_indices(faces, len(vertices))
        moved = all_vertices[start : start + len(vertices)]
        np.matmul(vertices, transform[:3, :3].T.astype(float), out=moved)
        moved += transform[:3, 3]
        all_faces.append(faces.astype(np.int32) + start)
    return Surface(all_vertices, np.concatenate(all_faces))


def validated(surface: Surface) -> Surface:
    """The surface with int32 faces and finite float64 vertices, each of which a face uses."""
    vertices, faces = surface.vertices, surface.faces
    if not len(faces):
        raise UavnavError("it holds no triangles")
    _check_indices(faces, len(vertices))
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    if not used.all():
        vertices, faces = vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[faces]
    if not np.isfinite(vertices).all():
        raise UavnavError("a face has a corner that is not a finite number")
    return surface._replace(
        vertices=np.require(vertices, float, ["C", "W"]), faces=np.require(faces, np.int32, ["C", "W"])
    )


def _check_indices(faces: Array, count: int) -> None:
    if len(faces) and not 0 <= faces.min() <= faces.max() < count:
        raise UavnavError(f"a face names a vertex that is not among the {count:,} there are")
