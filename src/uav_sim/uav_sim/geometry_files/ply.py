"""PLY files, which hold a mesh or a cloud."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.geometry_files.checks import (
    MAX_HEADER,
    MAX_PLY_LINES,
    MAX_POINTS,
    MAX_TRIANGLES,
    MAX_VERTICES,
    check_complete,
    check_count,
)
from uav_sim.geometry_files.surfaces import Surface, fans


def has_faces(path: Path) -> bool:
    counts = _counts(_header(path))
    return counts.get("face", 0) != 0 or "tristrips" in counts


def read_ply_points(path: Path) -> Array:
    return _load(path, MAX_POINTS, "points").get("vertices", np.empty((0, 3)))


def read_ply_mesh(path: Path) -> Surface:
    if not has_faces(path):
        raise UavnavError("it holds no faces; for points alone, use 'shape: cloud'")
    loaded = _load(path, MAX_VERTICES, "vertices")
    faces = loaded.get("faces", np.empty((0, 3), np.int32))
    return Surface(loaded.get("vertices", np.empty((0, 3))), fans(faces.ravel(), np.full(len(faces), faces.shape[1])))


def _header(path: Path) -> str:
    with path.open("rb") as file:
        header, end, _ = file.read(MAX_HEADER).partition(b"end_header")
    if header[:3].lower() != b"ply":
        raise UavnavError("not a PLY file: it does not begin with 'ply'")
    if not end:
        raise UavnavError("cut short: its header has no end")
    return header.decode("latin-1")


def _counts(header: str) -> dict[str, int]:
    """How many of each element the header promises."""
    return {name: int(count) for name, count in re.findall(r"(?m)^\s*element\s+(\S+)\s+(\S+)", header)}


def _load(path: Path, most: int, things: str) -> dict[str, Any]:
    header = _header(path)
    counts = _counts(header)
    check_count(counts.get("vertex", 0), most, things)
    check_count(counts.get("face", 0), MAX_TRIANGLES, "faces")
    if re.search(r"(?m)^format\s+ascii", header):
        check_count(sum(counts.values()), MAX_PLY_LINES, "lines of text (a binary PLY may hold more)")
    if "tristrips" in counts:
        raise UavnavError("triangle strips are not supported; export it with triangles")
    from trimesh.exchange.ply import load_ply

    with path.open("rb") as file:
        try:
            loaded = load_ply(file, fix_texture=False, skip_materials=True)
        except ValueError as error:
            if "unexpected length" not in str(error):
                raise
            mixed = ", or it mixes faces of different sizes (export it with triangles)" * bool(counts.get("face"))
            raise UavnavError(f"its length does not match its header: it is cut short{mixed}") from None
    for name, element in loaded["metadata"]["_ply_raw"].items():
        if element["length"]:
            _check_element(name, element)
    check_complete(len(loaded.get("faces", ())), counts.get("face", 0), "faces")
    return loaded


def _check_element(name: str, element: dict[str, Any]) -> None:
    """trimesh takes whatever lines a text file has, and takes every binary list to be as long as the first."""
    data = element["data"]
    for key, declared in element["properties"].items():
        column = data[key]
        if column.dtype.names:
            if (column["f0"] != column["f0"][0]).any():
                raise UavnavError("it mixes faces of different sizes; export it with triangles")
        elif column.dtype == object:  # rows of different lengths, which only a list may have
            if "$LIST" not in declared or (key.startswith("vertex_ind") and min(map(len, column)) < 3):
                raise UavnavError(f"damaged or cut short: a '{name}' line has too few numbers")
        elif element["length"] > 1:
            check_complete(len(column), element["length"], f"'{name}' lines")
