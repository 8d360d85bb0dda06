"""The Point Cloud Library's PCD files."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.geometry_files.checks import MAX_BYTES, MAX_HEADER, MAX_POINTS, check_complete, check_count

_MAX_VALUES = 10_000  # in one point; the largest descriptors have about 2,000


def read_pcd(path: Path) -> Array:
    with path.open("rb") as file:
        header, end, _ = file.read(MAX_HEADER).partition(b"\nDATA")
    promised = re.search(rb"(?m)^POINTS\s+(\S+)", header)
    if not (end and promised):
        raise UavnavError("cut short or not a PCD file: its header lacks POINTS or DATA")
    count = int(promised[1])
    check_count(count, MAX_POINTS, "points")
    values = sum(map(int, b" ".join(re.findall(rb"(?m)^COUNT(.*)", header)).split()))
    check_count(values, _MAX_VALUES, "values in each point")
    check_count(values * count, MAX_BYTES // 4, "values")
    from pypcd4 import PointCloud

    data = np.atleast_1d(PointCloud.from_path(path).pc_data)
    check_complete(len(data), count, "points")
    if not {"x", "y", "z"} <= set(data.dtype.names or ()):
        raise UavnavError("its points lack x, y or z")
    return np.column_stack([data[axis] for axis in "xyz"])
