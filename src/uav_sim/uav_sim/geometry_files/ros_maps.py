"""The `map` shape: a map as ROS's map_server reads it, in which every cell that is not free is a wall."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np

from uav_core import documents
from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.geometry_files.checks import (
    MAX_MAP_PIXELS,
    MAX_REACH,
    MAX_WALLS,
    check_count,
    check_reach,
    field,
    length,
    reading,
    suffix,
)
from uav_sim.geometry_files.images import read_picture
from uav_sim.geometry_files.placement import Placement, rotation

SUFFIXES = (".yaml", ".yml")
DEFAULT_HEIGHT = 3.0  # m


def read_walls(path: Path, fields: dict[str, Any], placement: Placement) -> Array:
    height = field(fields, "height", length, DEFAULT_HEIGHT)
    if placement.up not in (None, "z"):
        raise UavnavError("up: a map's walls are upright, so it can only be z")
    suffix(path, SUFFIXES, "a map")
    # Other keys are allowed, as map_server allows them.
    document = documents.mapping(documents.read_yaml(path), required=("image", "resolution"))
    resolution = field(document, "resolution", length)
    # The pose of the image's lower left corner: m, m and rad.
    x, y, yaw = field(document, "origin", lambda value: documents.numbers(value, 3, -MAX_REACH, MAX_REACH), (0, 0, 0))
    left, right, bottom, top = _rectangles(~_free_cells(path, document)[::-1])

    corner = np.array([[x, y, 0.0]])
    placement.apply(corner)
    # In the world frame: the steps of one column and of one row, and the edge of a wall from its foot up.
    across, along, rise = (placement.matrix() @ rotation(0, 0, math.degrees(yaw)) * (resolution, resolution, height)).T
    if abs(across @ along) > 1e-4 * math.hypot(*across) * math.hypot(*along):
        raise UavnavError("scale: x and y must be equal for a map whose origin has a yaw")
    walls = np.empty((len(left), 7))
    walls[:, :2] = corner[0, :2] + np.outer((left + right) / 2, across[:2]) + np.outer((bottom + top) / 2, along[:2])
    walls[:, 2] = (right - left) * math.hypot(*across)
    walls[:, 3] = (top - bottom) * math.hypot(*along)
    walls[:, 4:] = math.atan2(across[1], across[0]), corner[0, 2], rise[2]
    if len(walls):
        check_reach(walls)
    return walls


def image_path(path: Path, document: dict[str, Any]) -> Path:
    return path.parent / field(document, "image", documents.text)


def _free_cells(path: Path, document: dict[str, Any]) -> Array:
    mode = field(document, "mode", lambda value: documents.choice(value, ("trinary", "scale", "raw")), "trinary")
    negate = field(document, "negate", lambda value: value == "1" if value in ("0", "1") else documents.flag(value))
    free_below = field(document, "free_thresh", _fraction, 0.196)
    occupied_above = field(document, "occupied_thresh", _fraction, 0.65)
    image = image_path(path, document)
    with reading(image):
        picture = read_picture(image, MAX_MAP_PIXELS)
    shade = np.arange(picture.white + 1) / picture.white
    occupancy = shade if negate else 1 - shade
    # In raw mode a pixel is the occupancy itself, in percent.
    is_free = np.rint(shade * 255) == 0 if mode == "raw" else (occupancy < free_below) & (occupancy <= occupied_above)
    return is_free[picture.levels] & picture.opaque


def _fraction(value: object) -> float:
    return documents.number(value, 0, 1)


def _rectangles(filled: Array) -> Array:
    """Rows of left, right, bottom and top edges that cover the filled cells once: runs, stacked where they match."""
    padded = np.pad(filled, ((0, 0), (1, 1)))
    edges = padded[:, 1:] != padded[:, :-1]
    check_count(int(np.count_nonzero(edges)) // 2, 10 * MAX_WALLS, "runs of wall cells")
    rows, columns = np.nonzero(edges)
    row, left, right = rows[::2], columns[::2], columns[1::2]
    order = np.argsort(left * padded.shape[1] + right, kind="stable")
    row, left, right = row[order], left[order], right[order]
    first = np.ones(len(row), bool)
    first[1:] = (np.diff(left) != 0) | (np.diff(right) != 0) | (np.diff(row) != 1)
    check_count(int(first.sum()), MAX_WALLS, "separate walls")
    last = np.roll(first, -1)
    return np.array([left[first], right[first], row[first], row[last] + 1])
