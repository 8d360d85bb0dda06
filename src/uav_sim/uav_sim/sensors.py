"""Shortcuts for a level vehicle among tall upright shapes: one row of each image, or the sectors in closed form."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from uav_core.config import Config
from uav_core.geometry import length, rotate
from uav_core.kernel import Array, direction, kernel
from uav_core.motion import Motion, Point, has_heights
from uav_core.scan import SECTOR_EDGES, SECTORS
from uav_core.struct import Struct
from uav_perception.lens import Lens
from uav_perception.lines import aim_line
from uav_perception.views import Views, depth_code
from uav_sim.dynamics import Body
from uav_sim.noise import Stream, normal
from uav_sim.scene import Scene, cell_of
from uav_sim.shapes import Obstacle, centre, nearest_point, ray_distance
from uav_sim.world import World

_EDGE_COS, _EDGE_SIN = np.cos(SECTOR_EDGES), np.sin(SECTOR_EDGES)
_SWAY = 0.3  # m by which the vehicle and its cameras may be off the flight's height


class Mount(Struct):
    """A level camera, in `base_link`."""

    x: float
    y: float
    yaw: float
    focal: float  # pixels
    width: int
    pool: int  # pixels to a cell


def mounts_of(config: Config) -> Array:
    cameras = config.cameras.fitted().values()
    return np.array(
        [(c.x, c.y, math.radians(c.yaw), c.intrinsics()[0], c.width, Lens.of(c).pool) for c in cameras], Mount.DTYPE
    )


def lines_will_do(config: Config, worlds: Sequence[World], missions: Array) -> bool:
    """Whether one row of each image tells all that the whole image would, on every one of these flights."""
    tilt = math.atan(config.control.max_acceleration / 9.81)
    for camera in config.cameras.fitted().values():
        keeps_horizon = math.atan(camera.height / 2 / camera.intrinsics()[0]) > tilt + math.radians(3)
        if (
            camera.roll
            or camera.pitch
            or abs(camera.z) > 0.05
            or not keeps_horizon
            or camera.width % Lens.of(camera).pool
        ):
            return False
    if config.perception.despeckle or config.sim.stereo or not np.isnan(missions["goal"]["z"]).all():
        return False
    band = max(config.perception.half_height, config.clear_radius) + _SWAY
    low, high = missions["start"]["z"].min() - band, missions["start"]["z"].max() + band
    for world in worlds:
        bottom, top = world.obstacles["bottom"], world.obstacles["top"]
        whole_or_none = ((bottom <= low) & (top >= high)) | (top <= low) | (bottom >= high)
        if (
            len(world.surfaces.solids)
            or has_heights(world.bounds)
            or (world.ground and low < 0)
            or not whole_or_none.all()
        ):
            return False
    return True


def sectors_will_do(config: Config) -> bool:
    """Where lines will do: whether the cameras also make one even fan, from one point on the centre line."""
    cameras = sorted(config.cameras.fitted().values(), key=lambda camera: camera.yaw)
    edges = np.array([(camera.yaw - camera.fov / 2, camera.yaw + camera.fov / 2) for camera in cameras])
    one_point = all((camera.x, camera.y) == (config.cameras.apex, 0) for camera in cameras)
    return bool(
        one_point
        and all(Lens.of(camera).pool == 1 for camera in cameras)
        and edges.min() == -edges.max()
        and (edges[1:, 0] <= edges[:-1, 1]).all()
    )


@kernel
def _at_height(obstacle: Obstacle, z: float) -> bool:
    return obstacle.bottom < z < obstacle.top


@kernel
def cast_lines(
    config: Config,
    scene: Scene,
    world: int,
    body: Body,
    motion: Motion,
    mounts: Array,
    noise: Stream,
    depths: Array,
    views: Views,
) -> None:
    """Fill `views` with what a ray through each pixel column hits. `motion` is the odometry; `depths` is scratch."""
    cos, sin = direction(body.yaw)
    cell = cell_of(scene.grids[world], body.x, body.y)
    for index in range(len(mounts)):
        mount, view = mounts[index], views.poses[index]
        east, north = rotate(mount.x, mount.y, cos, sin)
        eye = Point(motion.x + east, motion.y + north, motion.z)
        aim_line(
            config, view, motion.t, eye, motion.yaw + mount.yaw, mount.focal / mount.pool, mount.width // mount.pool
        )
        view.focal = mount.focal
        depths[: mount.width] = math.inf
        for entry in range(scene.starts[cell], scene.starts[cell + 1]):
            obstacle = scene.obstacles[scene.entries[entry]["obstacle"]]
            if _at_height(obstacle, body.z):
                x, y = centre(obstacle, motion.t)
                axis = (view.forward.x, view.forward.y)
                _draw(obstacle, body.x + east - x, body.y + north - y, axis, mount.focal, mount.width, depths)
        for column in range(view.width):
            depth = math.inf
            for pixel in range(column * mount.pool, (column + 1) * mount.pool):
                depth = min(depth, depths[mount.width - 1 - pixel])
            if config.sim.depth_noise > 0 and depth < math.inf:
                depth *= 1 + config.sim.depth_noise * normal(noise)
            views.depths[index, column] = depth_code(view, depth)


@kernel
def _draw(
    obstacle: Obstacle, x: float, y: float, axis: tuple[float, float], focal: float, width: int, depths: Array
) -> None:
    """Draw an obstacle into the row of depths of a camera at (x, y) from its centre; columns run leftwards."""
    ahead, aside = rotate(-x, -y, axis[0], -axis[1])
    radius, middle = obstacle.radius, (width - 1) / 2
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
    config: Config, scene: Scene, world: int, t: float, body: Body, view: tuple[float, float], sectors: Array
) -> None:
    """The sectors in closed form; `view` is the cosine and sine of `cameras.half_view`.

    A convex obstacle's nearest point in a sector is its nearest point of all, or lies on an edge of the
    sector or of the view. What is thinner than a pixel is left out, since the cameras may miss it.
    """
    reach, apex = config.perception.max_range, config.cameras.apex
    cos, sin = direction(body.yaw)
    for sector in range(SECTORS):
        sectors[sector, 0] = reach
    cell = cell_of(scene.grids[world], body.x, body.y)
    furthest = reach  # of the sectors' nearest points so far: nothing beyond it matters
    for entry in range(scene.starts[cell], scene.starts[cell + 1]):
        if scene.entries[entry]["gap"] > furthest:
            break
        obstacle = scene.obstacles[scene.entries[entry]["obstacle"]]
        x, y = centre(obstacle, t)
        x, y = body.x - x, body.y - y
        ahead, aside = rotate(-x, -y, cos, -sin)
        radius = obstacle.radius
        sure = min(furthest + radius, 2 * radius / config.cameras.pixel_angle)
        behind = (abs(aside) * view[0] - (ahead - apex) * view[1] > radius) & (ahead < -radius)
        if behind | (x * x + y * y > sure * sure) | (not _at_height(obstacle, body.z)):  # one branch, not three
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
