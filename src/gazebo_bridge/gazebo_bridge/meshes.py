"""A world's surfaces as a mesh file that Gazebo reads."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.surfaces import Surfaces

MOST_TRIANGLES = 4_000_000
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def write_stl(surfaces: Surfaces, path: Path) -> None:
    """Coordinates are from `surfaces.origin`. Gazebo draws a triangle from one side, so each is written twice."""
    blocks = np.isnan(surfaces.solids[:, 6])
    sheets = surfaces.solids[~blocks].reshape(-1, 3, 3)
    _check_count(2 * len(sheets) + 2 * int(blocks.sum()))
    triangles = np.concatenate((sheets, sheets[:, ::-1], *_skins(surfaces.solids[blocks, :6])))
    _check_count(len(triangles))
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facets = np.zeros(len(triangles), _FACET)
    facets["corners"], facets["normal"] = (
        triangles,
        normals / np.maximum(np.linalg.norm(normals, axis=1), 1e-20)[:, None],
    )
    with path.open("wb") as file:
        file.write(bytes(80) + len(facets).to_bytes(4, "little"))
        facets.tofile(file)


def _check_count(triangles: int) -> None:
    if triangles > MOST_TRIANGLES:
        raise UavnavError(f"the world needs more than {MOST_TRIANGLES:,} triangles, which is too many for Gazebo")


def _skins(blocks: Array) -> list[Array]:
    """The outward triangles of blocks [n, 6], without the faces where two meet."""
    found = []
    for axis in range(3):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        faces = np.concatenate([blocks[:, [side + axis, u, v, 3 + u, 3 + v]] for side in (0, 3)])
        upper = np.arange(len(faces)) >= len(blocks)
        _, group = np.unique(np.round(faces * 1000).astype(np.int64), axis=0, return_inverse=True)
        shared = np.intersect1d(group.ravel()[upper], group.ravel()[~upper])
        outer = ~np.isin(group.ravel(), shared)
        corners = np.empty((int(outer.sum()), 4, 3), np.float32)
        corners[..., axis], corners[..., u] = faces[outer, :1], faces[outer][:, [1, 3, 3, 1]]
        corners[..., v] = faces[outer][:, [2, 2, 4, 4]]
        corners[~upper[outer]] = corners[~upper[outer], ::-1]
        found += [corners[:, :3], corners[:, [0, 2, 3]]]
    return found
