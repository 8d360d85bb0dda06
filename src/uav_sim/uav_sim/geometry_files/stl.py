"""STL files, binary and text."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np

from uav_core.errors import UavnavError
from uav_sim.geometry_files.checks import MAX_TRIANGLES, check_complete, check_count
from uav_sim.geometry_files.surfaces import Surface

_HEADER, _TRIANGLE = 84, 50  # bytes in a binary file
_TO_ASCII = bytes(range(128)) + b"?" * 128


def read_stl(path: Path) -> Surface:
    from trimesh.exchange.stl import load_stl

    is_text = _check_whole(path)
    # A solid's name may be in any encoding, and trimesh would need another library to guess which.
    with io.BytesIO(path.read_bytes().translate(_TO_ASCII)) if is_text else path.open("rb") as file:
        loaded = load_stl(file)
    solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    # Every triangle has three vertices of its own.
    vertices = np.concatenate([np.empty((0, 3)), *(solid["vertices"] for solid in solids)])
    check_count(len(vertices) // 3, MAX_TRIANGLES, "triangles")
    return Surface(vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3))


def _check_whole(path: Path) -> bool:
    """Refuse a file of the wrong length, and return whether it is text."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(512)
        file.seek(max(0, size - 512))
        last_line = file.read().rstrip(b"\0\x1a \t\r\n").rpartition(b"\n")[2]
    # Binary files may begin with "solid" too, but a count within the limit always has a byte that text lacks.
    if b"solid" in head[:80].lower() and min(head[80:_HEADER], default=9) >= 9:
        if b"endsolid" not in last_line.lower():
            raise UavnavError("cut short: it does not end with 'endsolid'")
        return True
    if size < _HEADER or (head.isascii() and min(head) >= 9):
        raise UavnavError("cut short, or not an STL file")
    count = int.from_bytes(head[80:_HEADER], "little")
    check_count(count, MAX_TRIANGLES, "triangles")
    check_complete((size - _HEADER) // _TRIANGLE, count, "triangles")
    if size != _HEADER + count * _TRIANGLE:
        raise UavnavError(f"damaged: it is longer than the {count:,} triangles that its header promises")
    return False
