"""LAS and LAZ files."""

from __future__ import annotations

import struct
from pathlib import Path

import numpy as np

from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.geometry_files.checks import MAX_POINTS, check_complete, check_count

_BATCH = 500_000  # points; a record holds much that we do not keep
_RECORD_HEADER = 54  # bytes before each variable-length record


def read_las(path: Path) -> Array:
    import laspy
    import lazrs  # noqa: F401 (laspy would hide that it is missing)

    _check_layout(path)
    with laspy.open(path, laz_backend=laspy.LazBackend.Lazrs, read_evlrs=False) as reader:
        header = reader.header
        check_count(header.point_count, MAX_POINTS, "points")
        if not header.are_points_compressed:
            room = (path.stat().st_size - header.offset_to_point_data) // header.point_format.size
            check_complete(room, header.point_count, "points")
        elif header.point_count:
            _check_chunk_table(path, header.offset_to_point_data, header.point_count)
        points = np.empty((header.point_count, 3))
        done = 0
        for batch in reader.chunk_iterator(_BATCH):
            points[done : done + len(batch)] = np.column_stack((batch.x, batch.y, batch.z))
            done += len(batch)
    check_complete(done, len(points), "points")
    return points


def _check_layout(path: Path) -> None:
    """laspy reads as many records as the header claims, even past the end of the file."""
    with path.open("rb") as file:
        head = file.read(104)
    if head[:4] != b"LASF":
        raise UavnavError("not a LAS or LAZ file: it does not begin with 'LASF'")
    if len(head) < 104:
        raise UavnavError("cut short: its header has no end")
    points_start, records = struct.unpack_from("<II", head, 96)
    if not records * _RECORD_HEADER <= points_start <= path.stat().st_size:
        raise UavnavError("damaged or cut short: it ends before its points begin")


def _check_chunk_table(path: Path, points_start: int, point_count: int) -> None:
    """A LAZ file ends with a table of its chunks. lazrs trusts the table's size, and aborts if it is absurd."""
    with path.open("rb") as file:
        file.seek(points_start)
        table = int.from_bytes(file.read(8), "little", signed=True)
        if table == -1:  # a file written as a stream gives the table's place last
            file.seek(-8, 2)
            table = int.from_bytes(file.read(8), "little", signed=True)
        if not points_start < table <= path.stat().st_size - 8:
            raise UavnavError("cut short: the table that ends a LAZ file is missing")
        file.seek(table + 4)
        if int.from_bytes(file.read(4), "little") > point_count + 1:
            raise UavnavError("damaged: it claims more chunks than points")
