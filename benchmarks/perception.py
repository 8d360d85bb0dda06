"""Depth images to a scan, against the usual route: a full point cloud, binned by bearing."""

import timeit

import numpy as np

from table import head, row
from uav_core.config import make_config
from uav_core.geometry import matrix_from_euler
from uav_core.scan import BINS, bins_of
from uav_core.state import State
from uav_perception.depth import View, level_scan
from uav_perception.lens import Lens
from uav_sim.catalogue import load_world
from uav_sim.render import render_depth


def sized(width, height, **settings):
    sizes = {
        f"cameras.{name}.{key}": value
        for name in ("left", "front", "right")
        for key, value in (("width", width), ("height", height))
    }
    return make_config(sizes | settings)


def views_in(config, world, x, y):
    state = State(0, np.array([x, y, 5.0]), matrix_from_euler(0.05, 0.1, 0.0), np.zeros(3), np.zeros(3))
    obstacles, cameras = load_world(world).obstacles, config.cameras.fitted().values()
    return [
        View(
            Lens(c, c.width, c.height, c.intrinsics()),
            render_depth(obstacles, 0, c, state.position, state.rotation),
            state,
        )
        for c in cameras
    ]


def unit_rays(lens):
    fx, fy, cx, cy = lens.intrinsics
    rows, columns = np.indices(lens.shape).reshape(2, -1)
    return np.column_stack(((columns - cx) / fx, (rows - cy) / fy, np.ones(len(rows))))


def point_cloud_scan(views, rays):
    scan = np.full(BINS, np.inf)
    for (lens, depth, state), unit in zip(views, rays):
        points = (unit * depth.reshape(-1, 1)) @ (state.rotation @ lens.rotation).T + state.rotation @ lens.position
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
            views = views_in(config, world, x, y)
            ours = milliseconds(level_scan, config, views, views[0].state)
            usual = milliseconds(point_cloud_scan, views, [unit_rays(view.lens) for view in views])
            row(f"{width}x{height}", world, f"{ours:.2f}", f"{usual:.2f}", f"{usual / ours:.1f}")


if __name__ == "__main__":
    main()
