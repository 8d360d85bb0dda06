"""A still picture of a flight, from above."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from uav_core import topics
from uav_core.files import replacing
from uav_core.kernel import Array

_LAYERS = {topics.COVERAGE: ("not seen", "#f4a6a6"), topics.MAP: ("mapped", "#222222")}


def save_picture(
    path: Path,
    title: str,
    track: Sequence[tuple[float, float]],
    goal: Sequence[float] | None,
    bounds: Sequence[float],
    obstacles: Sequence[Array],
    grids: Mapping[str, tuple[Array, tuple[float, float, float, float]]],
) -> None:
    """Everything is in odom. `grids` holds the cells and extent of the map and the coverage, by topic."""
    figure = Figure(figsize=(7, 7), layout="constrained")
    axes, points = figure.subplots(), np.reshape(track or [(0, 0)], (-1, 2))
    axes.add_collection(PolyCollection(obstacles, facecolor="#c8c8c8", edgecolor="#a0a0a0", linewidth=0.5, zorder=1))
    handles: list[object] = [
        *axes.plot(*points.T, label="flight", zorder=3),
        *axes.plot(*points[0], "go", label="start", zorder=3),
    ]
    if goal:
        handles += axes.plot(*goal, "r*", markersize=14, label="target", zorder=3)
    corners = np.vstack([points, np.reshape(goal or (), (-1, 2)), np.reshape(bounds, (-1, 2))])
    for order, (topic, (label, colour)) in enumerate(_LAYERS.items()):
        if topic in grids:
            cells, extent = grids[topic]
            axes.imshow(
                np.ma.masked_not_equal(cells, 100),
                ListedColormap([colour]),
                extent=extent,
                origin="lower",
                zorder=2 * order,
            )
            handles.append(Patch(color=colour, label=label))
    if bounds:
        axes.add_patch(
            Rectangle((bounds[0], bounds[1]), bounds[2] - bounds[0], bounds[3] - bounds[1], fill=False, linestyle="--")
        )
    (left, low) = corners.min(axis=0) - (3 if bounds else 20)
    (right, high) = corners.max(axis=0) + (3 if bounds else 20)
    axes.set(xlim=(left, right), ylim=(low, high), aspect="equal", xlabel="east (m)", ylabel="north (m)")
    axes.set_title(title, parse_math=False, wrap=True)  # it may hold a name from a server or a user
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    with replacing(path) as partial:
        figure.savefig(partial, dpi=100)
