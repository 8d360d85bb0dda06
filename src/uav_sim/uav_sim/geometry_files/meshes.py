"""The `mesh` shape."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from uav_sim.geometry_files import kept
from uav_sim.geometry_files.checks import suffix
from uav_sim.geometry_files.dae import read_dae
from uav_sim.geometry_files.glb import read_glb
from uav_sim.geometry_files.obj import read_obj
from uav_sim.geometry_files.ply import read_ply_mesh
from uav_sim.geometry_files.stl import read_stl
from uav_sim.geometry_files.surfaces import Surface, validated

READERS: dict[str, Callable[[Path], Surface]] = {
    ".ply": read_ply_mesh,
    ".obj": read_obj,
    ".stl": read_stl,
    ".glb": read_glb,
    ".dae": read_dae,
}


def read_mesh(path: Path) -> Surface:
    return kept.take(_read, path)


def likely_up(path: Path) -> str | None:
    """The up axis for a mesh that came with no world file, or None to leave it to the file."""
    if path.suffix.lower() == ".glb":
        return "y"  # as glTF defines it
    surface = kept.peek(_read, path)
    x, y, z = (float(axis.max() - axis.min()) * surface.unit for axis in surface.vertices.T)
    # Exporters often write a y-up model under a z-up label. No real place is a thin slab over 100 m tall,
    # so such a model is lying on its side. One under 2 m thick would have no room to fly in, and is a wall.
    return "y" if surface.up == "z" and z > 100 and 2 < y < min(x, z) / 10 else None


def _read(path: Path) -> Surface:
    return validated(READERS[suffix(path, READERS, "a mesh")](path))
