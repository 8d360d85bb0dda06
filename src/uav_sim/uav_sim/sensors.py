"""What perception would make of the cameras' images, worked out with no image. The vehicle is taken as level."""

from __future__ import annotations

import math

import numpy as np

from uav_core.config import Config
from uav_core.geometry import length, rotate
from uav_core.kernel import Array, Record, bearing_of, direction, kernel
from uav_core.scan import BEARINGS, BINS, SECTOR_EDGES, SECTORS, bin_of
from uav_sim.scene import Scene, cell_of
from uav_sim.shapes import centre, nearest_point, ray_distance

_EDGE_COS, _EDGE_SIN = np.cos(SECTOR_EDGES), np.sin(SECTOR_EDGES)


def camera_table(config: Config) -> Array:
    """A row for each camera: x, y, cos yaw, sin yaw, focal length and width in pixels."""
    return np.array(
        [
            (c.x, c.y, math.cos(math.radians(c.yaw)), math.sin(math.radians(c.yaw)), c.intrinsics()[0], c.width)
            for c in config.cameras.fitted().values()
        ]
    )


def blank_scan(config: Config) -> Array:
    """The scan of an empty world: clear where a camera looks, and unknown elsewhere."""
    scan = np.full(BINS, np.nan, np.float32)
    for camera in config.cameras.fitted().values():
        scan[np.cos(BEARINGS - math.radians(camera.yaw)) > math.cos(math.radians(camera.fov / 2))] = np.inf
    return scan


@kernel
def in_band(config: Config, obstacle: Record) -> bool:
    return obstacle["height"] > config.vehicle.altitude - config.perception.half_height


@kernel
def cast_scan(
    config: Config, scene: Scene, world: int, t: float, body: Record, cameras: Array, depths: Array, scan: Array
) -> None:
    """Lower `scan`, which starts blank, to what a ray through each pixel column hits. `depths` is scratch."""
    cos, sin = direction(body["yaw"])
    cell = cell_of(scene.grids[world], body["x"], body["y"])
    for camera in range(len(cameras)):
        mount_x = cameras[camera, 0]
        mount_y = cameras[camera, 1]
        mount_cos = cameras[camera, 2]
        mount_sin = cameras[camera, 3]
        focal, width = cameras[camera, 4], int(cameras[camera, 5])
        east, north = rotate(mount_x, mount_y, cos, sin)
        axis = rotate(mount_cos, mount_sin, cos, sin)
        depths[:width] = math.inf
        for entry in range(scene.starts[cell], scene.starts[cell + 1]):
            obstacle = scene.obstacles[scene.entries[entry]["obstacle"]]
            if in_band(config, obstacle):
                x, y = centre(obstacle, t)
                _draw(obstacle, body["x"] + east - x, body["y"] + north - y, axis, focal, width, depths)
        for column in range(width):
            if depths[column] < math.inf:
                aside = depths[column] * (column - (width - 1) / 2) / focal
                x, y = rotate(depths[column], aside, mount_cos, mount_sin)
                distance = length(x + mount_x, y + mount_y)
                if distance < config.perception.max_range:
                    index = bin_of(bearing_of(x + mount_x, y + mount_y))
                    if not scan[index] < distance:
                        scan[index] = distance


@kernel
def _draw(
    obstacle: Record, x: float, y: float, axis: tuple[float, float], focal: float, width: int, depths: Array
) -> None:
    """Draw an obstacle into the row of depths of a camera at (x, y) from its centre; columns run leftwards."""
    ahead, aside = rotate(-x, -y, axis[0], -axis[1])
    radius, middle = obstacle["radius"], (width - 1) / 2
    if (abs(aside) * focal - ahead * width / 2) > radius * length(focal, width / 2):
        return
    first, end = 0, width
    if ahead > 1.01 * radius:  # between the tangents to the circle round it
        spread = radius * math.sqrt(ahead * ahead + aside * aside - radius * radius)
        scale = focal / (ahead * ahead - radius * radius)
        first = max(math.ceil(middle + (ahead * aside - spread) * scale), 0)
        end = min(math.floor(middle + (ahead * aside + spread) * scale) + 1, width)
    for column in range(first, end):
        if depths[column] > ahead - radius:
            dx, dy = rotate(1.0, (column - middle) / focal, axis[0], axis[1])
            depths[column] = min(depths[column], ray_distance(obstacle, x, y, dx, dy))


@kernel
def sense_sectors(
    config: Config, scene: Scene, world: int, t: float, body: Record, view: tuple[float, float], sectors: Array
) -> None:
    """The sectors in closed form; `view` is the cosine and sine of `cameras.half_view`.

    A convex obstacle's nearest point in a sector is its nearest point of all, or lies on an edge of the
    sector or of the view. What is thinner than a pixel is left out, since the cameras may miss it.
    """
    reach, apex = config.perception.max_range, config.cameras.apex
    cos, sin = direction(body["yaw"])
    for sector in range(SECTORS):
        sectors[sector, 0] = reach
    cell = cell_of(scene.grids[world], body["x"], body["y"])
    furthest = reach  # of the sectors' nearest points so far: nothing beyond it matters
    for entry in range(scene.starts[cell], scene.starts[cell + 1]):
        if scene.entries[entry]["gap"] > furthest:
            break
        obstacle = scene.obstacles[scene.entries[entry]["obstacle"]]
        x, y = centre(obstacle, t)
        x, y = body["x"] - x, body["y"] - y
        ahead, aside = rotate(-x, -y, cos, -sin)
        radius = obstacle["radius"]
        sure = min(furthest + radius, 2 * radius / config.cameras.pixel_angle)
        behind = (abs(aside) * view[0] - (ahead - apex) * view[1] > radius) & (ahead < -radius)
        if behind | (x * x + y * y > sure * sure) | (not in_band(config, obstacle)):  # one branch, not three
            continue
        east, north = nearest_point(obstacle, x, y)
        _offer(sectors, rotate(east, north, cos, -sin), apex, view, -1)
        for edge in range(SECTORS + 1):
            if abs(aside * _EDGE_COS[edge] - ahead * _EDGE_SIN[edge]) < radius:
                dx, dy = rotate(_EDGE_COS[edge], _EDGE_SIN[edge], cos, sin)
                distance = ray_distance(obstacle, x, y, dx, dy)
                if distance < reach:
                    _offer(sectors, (distance * _EDGE_COS[edge], distance * _EDGE_SIN[edge]), apex, view, edge)
        for side in (-1.0, 1.0):
            if abs(aside * view[0] - (ahead - apex) * side * view[1]) < radius:
                dx, dy = rotate(view[0], side * view[1], cos, sin)
                distance = ray_distance(obstacle, x + apex * cos, y + apex * sin, dx, dy)
                if distance < reach:
                    _offer(sectors, (apex + 1e-6 + distance * view[0], distance * side * view[1]), apex, view, -1)
        furthest = 0.0
        for sector in range(SECTORS):
            furthest = max(furthest, sectors[sector, 0])
    for sector in range(SECTORS):
        if sectors[sector, 0] >= reach:
            sectors[sector, 0] = math.inf


@kernel
def _offer(sectors: Array, point: tuple[float, float], apex: float, view: tuple[float, float], edge: int) -> None:
    """Let a body-frame point, if in view, be the nearest of its sector; or of both that meet at `edge`."""
    x, y = point
    if abs(y) * view[0] - (x - apex) * view[1] > 0:
        return
    first, last = edge - 1, edge
    if edge < 0:
        outward = 0
        for index in range(SECTORS // 2 + 1, SECTORS + 1):
            outward += abs(y) * _EDGE_COS[index] > x * _EDGE_SIN[index]
        first = last = SECTORS // 2 + (outward if y > 0 else -outward)
    distance = max(length(x, y), 1e-6)
    for sector in range(max(first, 0), min(last + 1, SECTORS)):
        if distance < sectors[sector, 0]:
            sectors[sector, 0], sectors[sector, 1], sectors[sector, 2] = distance, x / distance, y / distance
