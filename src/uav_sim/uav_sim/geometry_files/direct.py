"""The obstacle for a geometry file that is given in place of a world file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from uav_core import documents
from uav_core.errors import UavnavError
from uav_sim.geometry_files import clouds, geotiff, images, meshes, ply, ros_maps, terrain
from uav_sim.geometry_files.checks import reading

_MAX_MAP_YAML = 20_000  # bytes; a map's has a few lines, and a large world should not be parsed twice


def obstacle_for_file(path: Path) -> dict[str, Any] | None:
    """The obstacle's keys, with `file` relative to `path.parent`, or None if this is not a geometry file."""
    suffix = path.suffix.lower()
    if suffix in ros_maps.SUFFIXES:
        return {"shape": "map", "file": path.name} if _map_image(path) else None
    if suffix not in (*meshes.READERS, *clouds.READERS, *terrain.SUFFIXES):
        return None
    with reading(path):
        if suffix in meshes.READERS and (suffix != ".ply" or ply.has_faces(path)):
            up = meshes.likely_up(path)
            return {"shape": "mesh", "file": path.name} | ({"up": up} if up else {})
        if suffix in clouds.READERS:
            return {"shape": "cloud", "file": path.name, "cell": clouds.likely_cell(path)}
        if suffix in images.SUFFIXES and (description := _map_beside(path)):
            return {"shape": "map", "file": description.name}
        if suffix not in (".png", *geotiff.SUFFIXES):
            raise UavnavError(
                "no map YAML beside it names it as its 'image'; for heights, use 'shape: terrain' in a world file"
            )
        return {"shape": "terrain", "file": path.name, **terrain.likely_keys(path)}


def _map_beside(image: Path) -> Path | None:
    """The map YAML that names `image`. One with the image's own name comes first."""
    candidates = [path for path in image.parent.iterdir() if path.suffix.lower() in ros_maps.SUFFIXES]
    candidates.sort(key=lambda path: (path.stem != image.stem, path.name))
    return next((path for path in candidates if _map_image(path) == image.resolve()), None)


def _map_image(path: Path) -> Path | None:
    """The image that a map YAML names, or None for any other file, whose own reader will say what is wrong."""
    try:
        if not path.is_file() or path.stat().st_size > _MAX_MAP_YAML:
            return None
        document = documents.mapping(documents.read_yaml(path), required=("image", "resolution"))
        return ros_maps.image_path(path, document).resolve()
    except (UavnavError, OSError, ValueError):
        return None
