"""COLLADA files."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_sim.geometry_files.surfaces import Surface, fans, joined

_NOT_GEOMETRY = {
    *(f"library_{kind}" for kind in ("images", "effects", "materials", "lights", "cameras", "animations")),
    *("bind_material", "instance_light", "instance_camera", "extra"),
}


def read_dae(path: Path) -> Surface:
    import collada

    # With only geometry left, every error matters, and none has to be ignored for a missing texture's sake.
    root = ElementTree.parse(path).getroot()
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag.rpartition("}")[2] not in _NOT_GEOMETRY]
    document = collada.Collada(io.BytesIO(ElementTree.tostring(root)))
    if document.scene is None:
        raise UavnavError("it holds no scene")
    up = (root.findtext("{*}asset/{*}up_axis") or "Z_UP").strip().lower()
    unit = document.assetInfo.unitmeter
    if up not in ("x_up", "y_up", "z_up") or not (unit is None or unit > 0):
        raise UavnavError("damaged: its <up_axis> or <unit> makes no sense")
    return joined(_parts(document.scene))._replace(up=up[0], unit=unit or 1.0)


def _parts(scene: Any) -> Iterator[tuple[Array, Array, Array]]:
    from collada.polylist import Polylist
    from collada.triangleset import TriangleSet

    for kind in ("geometry", "controller"):
        for instance in scene.objects(kind):
            placed = instance if kind == "geometry" else instance.geometry  # a skinned mesh is taken at rest
            for part in placed.original.primitives:
                if isinstance(part, TriangleSet) and len(part):
                    yield part.vertex, part.vertex_index, placed.matrix
                elif isinstance(part, Polylist) and len(part):
                    yield part.vertex, fans(part.vertex_index, part.vcounts), placed.matrix
