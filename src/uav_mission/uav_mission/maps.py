"""A vehicle's map in the forms that people look at."""

from __future__ import annotations

import numpy as np

from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.motion import Bounds, Point
from uav_perception.space import Spaces, occupied_points

_CLOUD_REACH, _CLOUD_POINTS = 40.0, 30_000  # m each way; at most


def _round(here: Point, across: float, upright: float) -> Bounds:
    x, y, z = here
    return Bounds(x - across, y - across, x + across, y + across, z - upright, z + upright)


def map_slice(config: Config, spaces: Spaces, here: Point) -> tuple[Array, Array]:
    """An OccupancyGrid's cells and corner, of the first vehicle's points that are near its height."""
    size, band = config.mission.map_resolution, config.perception.half_height
    points = occupied_points(spaces, 0, _round(here, config.mission.map_cells * size, band))
    cells = np.floor(np.vstack((points[np.abs(points[:, 2] - here.z) <= band, :2], here[:2])) / size).astype(int)
    corner = cells.min(axis=0)
    grid = np.zeros((cells.max(axis=0) - corner + 1)[::-1], np.int8)
    grid[cells[:-1, 1] - corner[1], cells[:-1, 0] - corner[0]] = 100
    return grid, corner * size


def map_cloud(spaces: Spaces, here: Point) -> Array:
    """[n, 3]: its points round about, thinned."""
    points = occupied_points(spaces, 0, _round(here, _CLOUD_REACH, _CLOUD_REACH))
    return points[:: len(points) // _CLOUD_POINTS + 1]
