"""An animation of a flight: the map, the trail, the sectors, the three commands and the depth views."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from uav_core.errors import UavnavError
from uav_core.files import replacing
from uav_core.kernel import Array
from uav_core.motion import Command
from uav_core.scan import sectors_of
from uav_viz import shapes

MAX_FRAMES = 240  # a longer flight is shown faster
_MAP, _PANEL, _VIEW = 420, 240, (224, 100)  # pixels
_SPAN, _SEARCH_SPAN = 56.0, 150.0  # m across the map
_COLUMNS = (70, 120, 185)  # pixels from the panel's left, of a command's three numbers
_DEPTH_RANGE = 25.0  # m
_INK, _PAPER = (40, 40, 40), (250, 250, 250)
Grid = tuple[Array, tuple[float, float, float, float]]  # cells, and x_min, x_max, y_min, y_max


@dataclass(frozen=True)
class Moment:
    """One frame, in odom."""

    t: float
    pose: shapes.Pose
    height: float
    scan: Array
    commands: Mapping[str, Command]
    depths: Mapping[str, Array]  # m
    goal: Sequence[float] | None = None
    route: Array | None = None
    bounds: Sequence[float] = ()
    map: Grid | None = None
    coverage: Grid | None = None
    obstacles: Sequence[Array] = field(default_factory=list)  # the truth, where it is known


# Each is the pose, and a function that makes the rest: most moments of a long flight are never drawn.
Moments = Iterable[tuple[shapes.Pose, Callable[[], Moment]]]


def save_animation(moments: Moments, path: Path) -> int:
    """Returns the number of frames."""
    frames: list[Image.Image] = []
    trail, stride = [], 2
    for index, (pose, make) in enumerate(moments):
        trail.append(pose[:2])
        if index % stride == 0:
            image = Image.fromarray(draw(make(), np.array(trail)))
            frames.append(image.quantize(96, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE))
        if len(frames) > MAX_FRAMES:
            frames, stride = frames[::2], 2 * stride
    if not frames:
        raise UavnavError("there is nothing to animate: no scan with odometry")
    with replacing(path) as partial:
        frames[0].save(
            partial, save_all=True, append_images=frames[1:], duration=[80] * (len(frames) - 1) + [1500], loop=0
        )
    return len(frames)


def draw(moment: Moment, trail: Array) -> Array:
    """One frame, as RGB."""
    return np.hstack((_draw_map(moment, trail), _draw_panel(moment)))


def _draw_map(moment: Moment, trail: Array) -> Array:
    canvas = np.full((_MAP, _MAP, 3), _PAPER, np.uint8)
    scale = _MAP / (_SEARCH_SPAN if moment.coverage else _SPAN)

    def pixels(points: Array | Sequence[float]) -> Array:
        """In sixteenths, which OpenCV's `shift=4` takes."""
        return np.round(16 * ((np.reshape(points, (-1, 2)) - moment.pose[:2]) * (scale, -scale) + _MAP / 2)).astype(
            np.int32
        )

    def line(points: Array, colour: Sequence[int], width: int, closed: bool = False) -> None:
        cv2.polylines(canvas, [pixels(points)], closed, colour, width, cv2.LINE_AA, 4)

    def disc(point: Sequence[float], radius: float, colour: Sequence[int], width: int = -1) -> None:
        cv2.circle(
            canvas, pixels(point)[0].tolist(), round(16 * max(radius * scale, 1.2)), colour, width, cv2.LINE_AA, 4
        )

    _paint(canvas, moment.coverage, pixels, {100: (246, 214, 214)})
    for outline in moment.obstacles:
        cv2.fillPoly(canvas, [pixels(outline)], (195, 195, 195), cv2.LINE_AA, 4)
    _paint(canvas, moment.map, pixels, {100: _INK})
    for wedge, near in shapes.sector_wedges(moment.pose, sectors_of(moment.scan)[:, 0]):
        line(wedge, (round(150 + 100 * near), round(200 - 150 * near), round(170 - 120 * near)), 1, closed=True)
    if len(moment.bounds):
        line(np.array(moment.bounds)[[0, 1, 2, 1, 2, 3, 0, 3]], (220, 80, 80), 1, closed=True)
    if moment.route is not None and len(moment.route):
        line(moment.route[:, :2], (190, 160, 220), 1)
    line(trail, (110, 110, 110), 1)
    if moment.goal is not None:
        disc(moment.goal[:2], 2.0, (225, 175, 0), 2)
    for point in shapes.scan_points(moment.pose, moment.scan):
        disc(point, 0.0, (214, 39, 40))
    for width, (name, command) in zip((6, 3, 1), moment.commands.items()):  # so that all show when they agree
        line(shapes.command_arc(moment.pose, command), shapes.COMMAND_COLOURS[name], width)
    disc(moment.pose[:2], 0.5, _INK)
    _write(canvas, f"{moment.t:.1f} s   {moment.height:.1f} m up", 8, 18)
    if moment.goal is not None and len(moment.goal) == 3:
        _write(canvas, f"goal {moment.goal[2]:.1f} m up", 8, 36)
    return canvas


def _paint(
    canvas: Array, grid: Grid | None, pixels: Callable[..., Array], colours: Mapping[int, Sequence[int]]
) -> None:
    if grid is None:
        return
    cells, (left, right, low, high) = grid
    (x0, y0), (x1, y1) = pixels([left, low, right, high]) / 16
    across, up = (x1 - x0) / cells.shape[1], (y1 - y0) / cells.shape[0]
    placing = np.array([[across, 0, x0 + across / 2], [0, up, y0 + up / 2]])
    placed = cv2.warpAffine(cells.view(np.uint8), placing, (_MAP, _MAP), flags=cv2.INTER_NEAREST)
    for value, colour in colours.items():
        canvas[placed == value] = colour


def _draw_panel(moment: Moment) -> Array:
    panel = np.full((_MAP, _PANEL, 3), 235, np.uint8)
    width, height = _VIEW
    for index, (name, depth) in enumerate(moment.depths.items()):
        top, seen = 8 + index * (height + 6), depth > 0
        nearness = np.where(seen, 255 * (1 - np.minimum(depth, _DEPTH_RANGE) / _DEPTH_RANGE), 0).astype(np.uint8)
        view = cv2.applyColorMap(nearness, cv2.COLORMAP_MAGMA)[..., ::-1] * seen[..., None]
        panel[top : top + height, 8 : 8 + width] = cv2.resize(view, _VIEW, interpolation=cv2.INTER_NEAREST)
        _write(panel, name, 12, top + 14, _PAPER)
    for index, (name, (speed, yaw_rate, climb)) in enumerate(moment.commands.items()):
        _write(panel, name, 10, 360 + 22 * index, shapes.COMMAND_COLOURS[name])
        for x, text in zip(_COLUMNS, (f"{speed:.1f}", f"{math.degrees(yaw_rate):+.0f}", f"{climb:+.1f}")):
            _write(panel, text, x, 360 + 22 * index)
    for x, heading in zip(_COLUMNS, ("m/s", "deg/s", "climb")):
        _write(panel, heading, x, 338)
    return panel


def _write(canvas: Array, text: str, x: int, y: int, colour: Sequence[int] = _INK) -> None:
    cv2.putText(canvas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)
