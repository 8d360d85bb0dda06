"""Wavefront OBJ files.

NumPy parses them, a batch of lines at a time. trimesh's reader counts negative indices from the end of the
file and not from their own line, drops short faces silently, and holds several copies of the text.
"""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.geometry_files.checks import MAX_TRIANGLES, MAX_VERTICES, check_count
from uav_sim.geometry_files.surfaces import Surface, fans

_BATCH = 4_000_000  # characters
_LINE = re.compile(r"^[ \t]*([vf])(?![^ \t\n])([^\n#]*)", re.MULTILINE)


def read_obj(path: Path) -> Surface:
    all_vertices, all_faces = [np.empty((0, 3))], [np.empty((0, 3), np.int64)]
    vertex_count = face_count = 0
    ends_in_newline = True
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while text := file.read(_BATCH) + file.readline():
            while text.endswith("\\\n") and (more := file.readline()):  # a backslash continues a line
                text += more
            ends_in_newline = text.endswith("\n")
            vertices, faces = _parse(text.replace("\\\n", " "), vertex_count)
            all_vertices.append(vertices)
            all_faces.append(faces)
            vertex_count, face_count = vertex_count + len(vertices), face_count + len(faces)
            check_count(vertex_count, MAX_VERTICES, "vertices")
            check_count(face_count, MAX_TRIANGLES, "triangles")
    faces = np.concatenate(all_faces)
    # The format has no counts, so this is the only sign of a file that stops among its faces.
    if face_count and not ends_in_newline and not np.isin(np.arange(vertex_count), faces).all():
        raise UavnavError("cut short: its last line has no end, and some vertices have no face")
    return Surface(np.concatenate(all_vertices), faces)


def _parse(text: str, earlier_vertices: int) -> tuple[Array, Array]:
    lines = _LINE.findall(text)
    vertex_lines = [rest for kind, rest in lines if kind == "v"]
    face_lines = [rest for kind, rest in lines if kind == "f"]
    vertices = np.loadtxt(vertex_lines, usecols=(0, 1, 2), ndmin=2).reshape(-1, 3)
    if len(vertices) != len(vertex_lines):
        raise UavnavError("damaged or cut short: a vertex has no coordinates")
    sizes = np.array([len(line.split()) for line in face_lines], np.int64)
    # What follows a slash is the index of a texture point or a normal.
    corners = np.array(re.sub(r"/\S*", "", " ".join(face_lines)).split(), np.int64)
    is_vertex = np.array([kind == "v" for kind, _ in lines], bool)
    vertices_so_far = np.repeat(earlier_vertices + np.cumsum(is_vertex)[~is_vertex], sizes)
    return vertices, fans(np.where(corners < 0, corners + vertices_so_far, corners - 1), sizes)
