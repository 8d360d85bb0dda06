"""Binary glTF files."""

from __future__ import annotations

import json
import struct
from pathlib import Path
from typing import Any

from uav_core.errors import UavnavError
from uav_sim.geometry_files.checks import MAX_TRIANGLES, check_complete, check_count
from uav_sim.geometry_files.surfaces import Surface, joined

_TRIANGLE_FAN = 6  # a primitive's mode


def read_glb(path: Path) -> Surface:
    import trimesh

    with path.open("rb") as file:
        head = file.read(20)
        if head[:4] != b"glTF":
            raise UavnavError("not a GLB file: it does not begin with 'glTF'")
        size, json_size = struct.unpack("<8xII4x", head)
        check_complete(path.stat().st_size, size, "bytes")
        _check_supported(json.loads(file.read(min(json_size, size))))
        file.seek(0)
        scene = trimesh.load_scene(file, "glb", process=False, skip_materials=True)
    nodes = (scene.graph[node] for node in scene.graph.nodes_geometry)
    parts = ((scene.geometry[name], transform) for transform, name in nodes)
    return joined(
        (part.vertices, part.faces, transform) for part, transform in parts if isinstance(part, trimesh.Trimesh)
    )


def _check_supported(header: dict[str, Any]) -> None:
    """Refuse what trimesh would leave out or read as zeros."""
    instancing = [name for name in header.get("extensionsUsed", ()) if "instancing" in name]
    for name in [*header.get("extensionsRequired", ()), *instancing]:
        if not any(word in name for word in ("material", "texture", "lights")):
            raise UavnavError(f"the glTF extension {name!r} is not supported; export it without")
    accessors = header.get("accessors", [])
    for accessor in accessors:
        check_count(accessor["count"], 3 * MAX_TRIANGLES, "vertices or indices")
    for mesh in header.get("meshes", ()):
        for primitive in mesh["primitives"]:
            positions = accessors[primitive["attributes"]["POSITION"]]
            if primitive.get("mode") == _TRIANGLE_FAN or "sparse" in positions or "bufferView" not in positions:
                raise UavnavError("triangle fans and sparse or compressed vertices are not supported")
