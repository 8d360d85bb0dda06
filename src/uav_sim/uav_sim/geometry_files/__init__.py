"""The obstacles of a world that come from files: meshes, point clouds, ROS maps and terrain.

Each format's library is imported only when a file of that format is read.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uav_core import documents
from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.geometry_files import clouds, meshes, ros_maps, terrain
from uav_sim.geometry_files.checks import field, reading
from uav_sim.geometry_files.direct import obstacle_for_file
from uav_sim.geometry_files.placement import PLACE_KEYS, TILT_KEYS, read_placement

__all__ = ["FILE_SHAPES", "Geometry", "obstacle_for_file", "read_geometry"]

FILE_SHAPES = ("mesh", "cloud", "map", "terrain")
_OWN_KEYS = {
    "mesh": TILT_KEYS,
    "cloud": (*TILT_KEYS, "cell"),
    "map": ("height",),
    "terrain": (*TILT_KEYS, "size", "cell", "height"),
}


class Geometry(NamedTuple):
    """In the world frame: metres, z up, and float64, which survey coordinates need. Unused members are empty."""

    vertices: Array  # [v, 3], each finite and used by a face
    faces: Array  # int32 [f, 3]
    blocks: Array  # [n, 6] solid boxes: x_min, y_min, z_min, x_max, y_max, z_max
    walls: Array  # [n, 7] upright boxes: centre x, centre y, size_x, size_y, yaw (rad), base, height


def read_geometry(fields: dict[str, Any], folder: Path) -> Geometry:
    """The geometry of one obstacle of a world file, whose `file` is relative to `folder`."""
    documents.mapping(fields, required=("shape",))
    shape = field(fields, "shape", lambda value: documents.choice(value, FILE_SHAPES))
    documents.mapping(fields, ("shape", "file", *PLACE_KEYS, *_OWN_KEYS[shape]), ("file",))
    name = field(fields, "file", documents.text)
    if not name:
        raise UavnavError("file: expected the name of a file, got nothing")
    path = folder / name
    placement = read_placement(fields)
    empty = Geometry(np.empty((0, 3)), np.empty((0, 3), np.int32), np.empty((0, 6)), np.empty((0, 7)))
    with reading(path):
        if shape == "cloud":
            return empty._replace(blocks=clouds.read_blocks(path, fields, placement))
        if shape == "map":
            return empty._replace(walls=ros_maps.read_walls(path, fields, placement))
        surface = meshes.read_mesh(path) if shape == "mesh" else terrain.read_terrain(path, fields)
        placement.apply(surface.vertices, surface.up, surface.unit)
        return empty._replace(vertices=surface.vertices, faces=surface.faces)
