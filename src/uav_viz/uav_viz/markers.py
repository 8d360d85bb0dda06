"""The markers that rviz2 shows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from uav_core import topics
from uav_core.config import Config
from uav_core.kernel import Array
from uav_core.ros.messages import set_rotation, set_vector, stamped
from uav_core.state import State
from uav_viz import shapes


def _colour(rgb: Sequence[float], alpha: float = 1.0) -> ColorRGBA:
    return ColorRGBA(r=rgb[0] / 255, g=rgb[1] / 255, b=rgb[2] / 255, a=alpha)


def _marker(
    state: State, name: str, kind: int, rgb: Sequence[float], size: Sequence[float], points: Iterable[Array] = ()
) -> Any:
    marker = stamped(Marker, state.stamp, topics.ODOM_FRAME)
    marker.ns, marker.type, marker.color = name, kind, _colour(rgb)
    set_vector(marker.scale, size)
    marker.points = [Point(x=float(x), y=float(y), z=float(state.position[2])) for x, y in points]
    return marker


def vehicle_markers(
    config: Config,
    state: State,
    sectors: Array,
    commands: Mapping[str, tuple[float, float]],
    force: tuple[float, float],
) -> list[Any]:
    pose, width = state.motion()[1:4], 2 * config.vehicle.radius
    body = _marker(state, "vehicle", Marker.CYLINDER, (230, 230, 230), (width, width, 0.15))
    set_vector(body.pose.position, state.position)
    set_rotation(body.pose.orientation, state.rotation)
    markers = [
        body,
        _marker(state, "force", Marker.ARROW, (214, 39, 40), (0.1, 0.25, 0.0), shapes.force_line(pose, force)),
    ]
    if wedges := shapes.sector_wedges(pose, sectors):
        markers.append(
            _marker(
                state,
                "sectors",
                Marker.TRIANGLE_LIST,
                (255, 255, 255),
                (1, 1, 1),
                np.concatenate([w for w, _ in wedges]),
            )
        )
        markers[-1].colors = [_colour((255 * near, 255 * (1 - near), 60), 0.3) for _, near in wedges for _ in range(3)]
    for name, command in commands.items():
        arc = shapes.command_arc(pose, command)
        markers.append(
            _marker(state, f"command {name}", Marker.LINE_STRIP, shapes.COMMAND_COLOURS[name], (0.1, 0, 0), arc)
        )
    return markers


def mission_markers(config: Config, state: State, goal: tuple[float, float] | None) -> list[Any]:
    markers = []
    if goal:
        width = 2 * config.mission.goal_radius
        markers.append(_marker(state, "goal", Marker.CYLINDER, (255, 215, 0), (width, width, 0.1)))
        set_vector(markers[-1].pose.position, (*goal, state.position[2]))
    bounds = np.array(config.mission.bounds)[[0, 1, 2, 1, 2, 3, 0, 3]] if config.mission.bounds else ()
    for name, corners, rgb in (
        ("bounds", bounds, (255, 80, 80)),
        ("search area", config.search.polygon, (80, 200, 255)),
    ):
        if len(corners):
            ring = np.reshape([*corners, *corners[:2]], (-1, 2))
            markers.append(_marker(state, name, Marker.LINE_STRIP, rgb, (0.2, 0, 0), ring))
    return markers
