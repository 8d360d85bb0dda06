"""TIFF files of heights, and where a GeoTIFF's tags put them."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.geometry_files.checks import MAX_TERRAIN_PIXELS, check_complete, check_count

SUFFIXES = (".tif", ".tiff")
_UNITS = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}  # m, by EPSG code: the metre, the foot, the US survey foot
_GEOGRAPHIC, _PIXEL_IS_POINT = 2, 2  # values of GTModelTypeGeoKey and GTRasterTypeGeoKey
_EQUATOR, _ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669438  # WGS 84; the radius is in m
_LOWEST = -9999  # this and lower values mark holes even in files that do not say so


class Raster(NamedTuple):
    heights: Array  # [rows, columns], with NaN for a hole
    white: int | None  # the largest value, where the values are shades and not heights
    grid: Array | None = None  # [2, 3]: takes (column, row, 1) to the x and y of that pixel's centre
    unit: float = 1.0  # m


def read_tiff(path: Path) -> Raster:
    import imagecodecs  # noqa: F401 (tifffile would hide that it is missing)
    import tifffile

    with tifffile.TiffFile(path) as file:
        if not len(file.pages):
            raise UavnavError("damaged or cut short: it holds no image")
        page = file.pages.first
        check_count(page.imagewidth * page.imagelength * page.imagedepth, MAX_TERRAIN_PIXELS, "pixels")
        if page.samplesperpixel != 1:
            raise UavnavError(f"it has {page.samplesperpixel} bands, like a photograph; heights have one")
        if len(page.dataoffsets) < math.prod(page.chunked):
            raise UavnavError("damaged or cut short: parts of its image are missing")
        check_complete(path.stat().st_size, max(map(sum, zip(page.dataoffsets, page.databytecounts))), "bytes")
        values = page.asarray().reshape(page.imagelength, page.imagewidth)
        tags = {tag.name: tag.value for tag in page.tags.values()}
        keys = file.geotiff_metadata or {}
    heights = _heights(values, tags)
    grid = _grid(tags, keys)
    if grid is None:
        return Raster(heights, 2**page.bitspersample - 1 if values.dtype.kind == "u" else None)
    if keys.get("GTModelTypeGeoKey") == _GEOGRAPHIC:
        grid, unit = _local_metres(grid, values.shape), 1.0
    else:
        unit = _unit(keys, "ProjLinearUnitsGeoKey", 1.0)
    return Raster(heights * (_unit(keys, "VerticalUnitsGeoKey", unit) / unit), None, grid, unit)


def _heights(values: Array, tags: dict[str, Any]) -> Array:
    heights = values.astype(float)
    holes = heights <= _LOWEST
    if "GDAL_NODATA" in tags:
        no_data = float(tags["GDAL_NODATA"])
        holes |= values == (values.dtype.type(no_data) if values.dtype.kind == "f" else no_data)
    heights[holes] = np.nan
    stored = dict(re.findall(r'role="(scale|offset)"[^>]*>([^<]+)', tags.get("GDAL_METADATA", "")))
    return heights * float(stored.get("scale", 1)) + float(stored.get("offset", 0))


def _grid(tags: dict[str, Any], keys: dict[str, Any]) -> Array | None:
    if "ModelTransformationTag" in tags:
        grid = np.reshape(tags["ModelTransformationTag"], (4, 4))[:2, [0, 1, 3]]
    elif "ModelPixelScaleTag" in tags:
        width, depth = tags["ModelPixelScaleTag"][:2]
        column, row, _, x, y, _ = tags.get("ModelTiepointTag", (0,) * 6)[:6]
        grid = np.array([[width, 0, x - column * width], [0, -depth, y + row * depth]], float)
    else:
        return None
    if not np.isfinite(grid).all() or np.linalg.det(grid[:, :2]) == 0:
        raise UavnavError("damaged: its pixels have no size")
    if keys.get("GTRasterTypeGeoKey") != _PIXEL_IS_POINT:  # the tags then give a pixel's corner
        grid[:, 2] = grid @ (0.5, 0.5, 1)
    return grid


def _unit(keys: dict[str, Any], key: str, default: float) -> float:
    if key in keys and keys[key] not in _UNITS:
        raise UavnavError(f"its unit (EPSG {keys[key]}) is neither metres nor feet")
    return _UNITS[keys[key]] if key in keys else default


def _local_metres(grid: Array, shape: tuple[int, ...]) -> Array:
    """A grid in degrees, as metres east and north of its centre."""
    centre = grid @ ((shape[1] - 1) / 2, (shape[0] - 1) / 2, 1)
    if abs(centre[1]) >= 90:
        raise UavnavError(f"damaged: it lies at a latitude of {centre[1]:g} degrees")
    latitude = math.radians(centre[1])
    squash = 1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    east = _EQUATOR * math.cos(latitude) / math.sqrt(squash)  # m/rad
    north = _EQUATOR * (1 - _ECCENTRICITY_SQUARED) / squash**1.5  # m/rad
    return np.radians(np.column_stack((grid[:, :2], grid[:, 2] - centre))) * [[east], [north]]
