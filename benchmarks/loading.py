"""From a geometry file to one flown step: `uavnav eval`, start-up, index and drawing a mission included."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import laspy
import numpy as np
import tifffile
import trimesh

from table import head, row


def ground(count):
    """Heights on a square grid of about `count` points, 0.25 m apart."""
    x, y = np.indices([round(count**0.5)] * 2) / 4
    return x, y, 3 * np.sin(x / 17) + 2 * np.cos(y / 11)


def write_mesh(path, count):
    x, y, z = ground(count // 2)
    side = len(x)
    corners = (np.arange(side - 1) + side * np.arange(side - 1)[:, None]).reshape(-1, 1)
    faces = np.vstack((corners + np.array([0, 1, side]), corners + np.array([1, side + 1, side])))
    trimesh.Trimesh(np.stack((x, y, z), axis=-1).reshape(-1, 3), faces, process=False).export(path)


def write_cloud(path, count):
    """A third of the points are scattered above the ground, and so each fills a cell of its own."""
    x, y, z = (part.ravel() for part in ground(count))
    rng = np.random.default_rng(0)
    cloud = laspy.create(point_format=0)
    cloud.x, cloud.y, cloud.z = x, y, z + (rng.random(len(z)) < 1 / 3) * rng.uniform(12, 25, len(z))
    cloud.write(path)


def write_heights(path, count):
    tifffile.imwrite(path, ground(count // 2)[2].astype(np.float32))


def measure(path):
    """Seconds, and the peak in GB."""
    command = [sys.executable, "-m", "uav_bringup", "eval", f"--world={path}", "--episodes=1"]
    began = time.perf_counter()
    process = subprocess.Popen([*command, "--set=mission.time_limit=0.1"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss / 1e6


def main():
    head("File", "1 million triangles or points", "10 million")
    kinds = {"ply": write_mesh, "stl": write_mesh, "obj": write_mesh, "laz": write_cloud, "tif": write_heights}
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as writer:
        for suffix, write in kinds.items():
            path, cells = Path(folder, f"world.{suffix}"), []
            for count in (10**6, 10**7):
                writer.submit(write, path, count).result()  # elsewhere, since a child's peak starts at its parent's
                cells.append("{:.1f} s, {:.1f} GB".format(*measure(path)))
            path.unlink()
            row(suffix.upper(), *cells)


if __name__ == "__main__":
    main()
