"""Depth images to views and a scan, against the usual route: a full point cloud, binned by bearing."""

import math
import timeit

import numpy as np

from table import head, row
from uav_core.config import make_config
from uav_core.geometry import matrix_from_euler
from uav_core.motion import Point
from uav_core.scan import BINS, bins_of
from uav_core.settings.cameras import CAMERA_NAMES
from uav_core.state import History, State
from uav_perception.depth import Shot
from uav_perception.lens import Lens
from uav_perception.slicing import slice_one
from uav_perception.space import make_spaces
from uav_perception.views import make_views
from uav_perception.vision import Vision
from uav_sim.catalogue import load_world
from uav_sim.render import render_depth
from uav_sim.scene import build_scene


def sized(width, height, **settings):
    sizes = {
        f"cameras.{name}.{key}": value
        for name in ("left", "front", "right")
        for key, value in (("width", width), ("height", height))
    }
    return make_config(sizes | settings)


def shots_in(config, world, x, y):
    state = State(0, np.array([x, y, 5.0]), matrix_from_euler(0.05, 0.1, 0.0), np.zeros(3), np.zeros(3))
    scene, cameras = build_scene([load_world(world)]), config.cameras.fitted().values()
    return [Shot(Lens.of(c), render_depth(scene, 0, c, state.position, state.rotation), state) for c in cameras]


def our_scan(vision, record, spaces, views, shots):
    vision.fill(dict(zip(CAMERA_NAMES, shots)), History(), views)
    slice_one(record, spaces, 0, views, shots[0].state.motion(), Point(0.0, 0.0, math.nan), np.empty(BINS, np.float32))


def unit_rays(camera):
    fx, fy, cx, cy = camera.intrinsics()
    rows, columns = np.indices((camera.height, camera.width)).reshape(2, -1)
    return np.column_stack(((columns - cx) / fx, (rows - cy) / fy, np.ones(len(rows))))


def point_cloud_scan(shots, rays):
    scan = np.full(BINS, np.inf)
    for (lens, depth, state), unit in zip(shots, rays):
        pose = state.rotation @ lens.mount
        points = (unit * depth.reshape(-1, 1)) @ pose[:, 1:].T + pose[:, 0]
        ranges = np.hypot(points[:, 0], points[:, 1])
        kept = (np.abs(points[:, 2]) <= 1) & (ranges <= 20)
        np.minimum.at(scan, bins_of(np.arctan2(points[kept, 1], points[kept, 0])), ranges[kept])
    return scan


def milliseconds(function, *arguments):
    return 1e3 * min(timeit.repeat(lambda: function(*arguments), number=5, repeat=8)) / 5


def main():
    head("Three images of", "World", "Ours (ms)", "Point cloud (ms)", "Ratio")
    for width, height in ((128, 72), (400, 225), (640, 480)):
        for world, x, y in (("paper", 0, 3), ("forest", 5, 5)):
            config = sized(width, height)
            shots, state = shots_in(config, world, x, y), (config.record(), make_spaces(config, 1, False), make_views())
            ours = milliseconds(our_scan, Vision(config), *state, shots)
            usual = milliseconds(point_cloud_scan, shots, list(map(unit_rays, config.cameras.fitted().values())))
            row(f"{width}x{height}", world, f"{ours:.2f}", f"{usual:.2f}", f"{usual / ours:.1f}")


if __name__ == "__main__":
    main()
