"""Still pictures: of a flight, from above and in profile; and of a world with its missions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from uav_core import topics
from uav_core.files import replacing
from uav_core.kernel import Array
from uav_core.motion import Bounds

_LAYERS = {topics.COVERAGE: ("not seen", "#f4a6a6"), topics.MAP: ("mapped", "#222222")}
_HEIGHTS = LinearSegmentedColormap.from_list("heights", ["#f4f1e6", "#c9d3a8", "#86a873", "#6f7f68", "#6b5d52"])
_LIGHT = np.array([-0.45, -0.3, 0.84])  # towards the sun, in the south-west
_HEADROOM = 8.0  # m above and below the flight that its profile shows


class Scenery(NamedTuple):
    """The true world, in odom (m)."""

    relief: Array  # [north, east] over the bounds
    bounds: Bounds
    floor: Array  # the height of what is beneath each point of the track
    ceiling: Array  # and of what is above it


def save_picture(
    path: Path,
    title: str,
    track: Array,
    goal: Sequence[float] | None,
    bounds: Sequence[float],
    scenery: Scenery | None,
    grids: Mapping[str, tuple[Array, tuple[float, float, float, float]]],
    targets: Sequence[Sequence[float]] = (),
) -> None:
    """Everything is in odom, and `track` is [n, 3]. `grids` holds the map's and the coverage's cells and extent."""
    figure = Figure(figsize=(7.5, 9), layout="constrained")
    axes, profile = figure.subplots(2, height_ratios=(7, 2))
    if scenery:
        _draw_relief(axes, scenery.relief, scenery.bounds)
    handles: list[object] = [
        *axes.plot(*track[:, :2].T, label="flight", zorder=3),
        *axes.plot(*track[0, :2], "go", label="start", zorder=3),
    ]
    if targets:
        handles += axes.plot(*np.array(targets)[:, :2].T, "r*", markersize=14, label="targets found", zorder=3)
    if goal:
        handles += axes.plot(*goal[:2], "r*", markersize=14, label="target", zorder=3)
    for topic, (label, colour) in _LAYERS.items():
        if topic in grids:
            cells, extent = grids[topic]
            axes.imshow(np.ma.masked_not_equal(cells, 100), ListedColormap([colour]), extent=extent, origin="lower")
            handles.append(Patch(color=colour, label=label))
    if bounds:
        axes.add_patch(Rectangle((bounds[0], bounds[1]), *np.subtract(bounds[2:4], bounds[:2]), fill=False, ls="--"))
    corners = np.vstack([track[:, :2], np.reshape((goal or ())[:2], (-1, 2)), np.reshape(bounds[:4], (-1, 2))])
    (left, low), (right, high) = (
        corners.min(axis=0) - (3 if bounds else 20),
        corners.max(axis=0) + (3 if bounds else 20),
    )
    axes.set(xlim=(left, right), ylim=(low, high), aspect="equal", xlabel="east (m)", ylabel="north (m)")
    _draw_profile(profile, track, goal, scenery)
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    _save(figure, title, path)


def _draw_profile(axes: Any, track: Array, goal: Sequence[float] | None, scenery: Scenery | None) -> None:
    flown = np.append(0, np.linalg.norm(np.diff(track[:, :2], axis=0), axis=1).cumsum())
    low, high = track[:, 2].min() - _HEADROOM / 2, track[:, 2].max() + _HEADROOM
    if scenery:
        axes.fill_between(flown, low, np.maximum(scenery.floor, low), color="#b9c49a", label="beneath")
        overhead = scenery.ceiling < high
        axes.plot(flown[overhead], scenery.ceiling[overhead], "s", color="#6b5d52", markersize=3, label="overhead")
        axes.legend(loc="upper left", ncols=2, fontsize="small")
    axes.plot(flown, track[:, 2])
    if goal and len(goal) == 3:
        axes.plot(flown[-1] + np.hypot(*(track[-1, :2] - goal[:2])), goal[2], "r*", markersize=14)
    axes.set(ylim=(low, high), xlabel="distance flown (m)", ylabel="up (m)")


def save_world_picture(path: Path, title: str, relief: Array, bounds: Bounds, view: Array, missions: Array) -> None:
    """`view` holds a point for each pixel, and `missions` is [n, start or goal, xyz]; all in the world's frame."""
    figure = Figure(figsize=(14, 6.5), layout="constrained")
    plan, oblique = figure.subplots(1, 2)
    scale = _draw_relief(plan, relief, bounds)
    for index, (start, goal) in enumerate(missions[..., :2]):
        plan.annotate(str(index), goal, start, arrowprops={"arrowstyle": "->", "color": "C0"}, fontsize=8, color="navy")
    plan.set(xlabel="x (m)", ylabel="y (m)")
    plan.ticklabel_format(style="plain", useOffset=False)
    oblique.imshow(_shaded(view, -np.cross(np.gradient(view, axis=1), np.gradient(view, axis=0)), scale))
    oblique.set_axis_off()
    oblique.set_title("from the south-west", fontsize="medium")
    _save(figure, title, path)


def _draw_relief(axes: Any, relief: Array, bounds: Bounds) -> ScalarMappable:
    known = relief[np.isfinite(relief)]
    low = known.min() if len(known) else 0.0
    scale = ScalarMappable(Normalize(low, max(known.max(initial=low), low + 1)), _HEIGHTS)
    north, east = np.gradient(np.pad(relief, 1, "edge"), (bounds.x_max - bounds.x_min) / relief.shape[1])
    normals = np.stack((-east, -north, np.ones_like(east)), axis=-1)[1:-1, 1:-1]
    extent = (bounds.x_min, bounds.x_max, bounds.y_min, bounds.y_max)
    axes.imshow(_shaded(relief[..., None], normals, scale), extent=extent, origin="lower")
    axes.figure.colorbar(scale, ax=axes, shrink=0.7, label="height (m)")
    return scale


def _shaded(points: Array, normals: Array, scale: ScalarMappable) -> Array:
    """RGBA, coloured by the last coordinate of `points`, and clear where that is NaN."""
    light = np.nan_to_num(normals @ _LIGHT / np.maximum(np.linalg.norm(normals, axis=-1), 1e-12), nan=0.5)
    image = scale.to_rgba(points[..., -1])
    image[..., :3] *= np.clip(0.6 + 0.45 * light, 0.35, 1)[..., None]
    return image


def _save(figure: Figure, title: str, path: Path) -> None:
    figure.suptitle(title, parse_math=False, wrap=True)  # it may hold a name from a server or a user
    with replacing(path) as partial:
        figure.savefig(partial, dpi=100)
