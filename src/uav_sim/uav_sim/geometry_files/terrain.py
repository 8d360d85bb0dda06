"""The `terrain` shape: a grid of heights, as triangles between the centres of its pixels."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from uav_core import documents
from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.geometry_files import geotiff, images, kept
from uav_sim.geometry_files.checks import MAX_REACH, MAX_TERRAIN_PIXELS, field, length, suffix
from uav_sim.geometry_files.geotiff import Raster
from uav_sim.geometry_files.surfaces import Surface, validated

SUFFIXES = (*geotiff.SUFFIXES, *images.SUFFIXES)


def read_terrain(path: Path, fields: dict[str, Any]) -> Surface:
    raster = kept.take(_read, path)
    rows, columns = raster.heights.shape
    grid = _grid(raster, fields)
    height = field(fields, "height", length)
    if raster.white is not None and height is None:
        raise UavnavError("'height' is missing: a height image needs the height of white, in metres")
    if raster.white is None and height is not None:
        raise UavnavError("height: this file holds its own heights; to stretch them, use 'scale'")
    vertices = np.empty((rows, columns, 3))
    for axis, (per_column, per_row, first) in enumerate(grid):
        vertices[..., axis] = first + per_column * np.arange(columns) + per_row * np.arange(rows)[:, None]
    vertices[..., 2] = raster.heights if height is None else raster.heights / raster.white * height
    faces = _triangles(np.isfinite(raster.heights))
    if not len(faces):
        raise UavnavError("it has no three neighbouring pixels with heights")
    return validated(Surface(vertices.reshape(-1, 3), faces, unit=raster.unit))


def likely_keys(path: Path) -> dict[str, float]:
    """What a file with no world file leaves unsaid: pixels of 1 m, and white at a tenth of the longer side."""
    raster = kept.peek(_read, path)
    cell = {"cell": 1.0} if raster.grid is None else {}
    return cell if raster.white is None else cell | {"height": max(raster.heights.shape) / 10}


def _read(path: Path) -> Raster:
    if suffix(path, SUFFIXES, "a terrain") in geotiff.SUFFIXES:
        raster = geotiff.read_tiff(path)
    else:
        picture = images.read_picture(path, MAX_TERRAIN_PIXELS)
        raster = Raster(np.where(picture.opaque, picture.levels, np.nan), picture.white)
    if min(raster.heights.shape) < 2:
        raise UavnavError("a terrain needs at least 2 x 2 pixels")
    return raster


def _grid(raster: Raster, fields: dict[str, Any]) -> Array:
    given = [key for key in ("size", "cell") if key in fields]
    if raster.grid is not None:
        if given:
            raise UavnavError(f"{given[0]}: a GeoTIFF holds its own; to stretch it, use 'scale'")
        return raster.grid
    if len(given) != 1:
        raise UavnavError("a height image needs either 'size: [x, y]' or 'cell', in metres")
    rows, columns = raster.heights.shape
    if "size" in fields:
        size_x, size_y = field(fields, "size", lambda value: documents.numbers(value, 2, 0.001, MAX_REACH))
        step_x, step_y = size_x / (columns - 1), size_y / (rows - 1)
    else:
        step_x = step_y = field(fields, "cell", length)
    return np.array([[step_x, 0, 0], [0, -step_y, step_y * (rows - 1)]])  # the top row is the northernmost


def _triangles(known: Array) -> Array:
    """Two for each square of pixels, less those that touch a hole."""
    index = np.arange(known.size, dtype=np.int32).reshape(known.shape)
    north_west, north_east, south_west, south_east = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    faces = np.stack((south_west, south_east, north_east, south_west, north_east, north_west), axis=-1).reshape(-1, 3)
    return faces if known.all() else faces[known.ravel()[faces].all(axis=1)]
