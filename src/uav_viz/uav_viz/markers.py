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
from uav_core.motion import Command
from uav_core.ros.messages import set_rotation, set_vector, stamped
from uav_core.state import State
from uav_viz import shapes


def _colour(rgb: Sequence[float], alpha: float = 1.0) -> ColorRGBA:
    return ColorRGBA(r=rgb[0] / 255, g=rgb[1] / 255, b=rgb[2] / 255, a=alpha)


def _marker(
    state: State, name: str, kind: int, rgb: Sequence[float], size: Sequence[float], points: Iterable[Array] = ()
) -> Any:
    """A point of two numbers is at the vehicle's height."""
    marker = stamped(Marker, state.stamp, topics.ODOM_FRAME)
    marker.ns, marker.type, marker.color = name, kind, _colour(rgb)
    marker.lifetime.sec = 1  # or one that is no longer sent would stay drawn
    set_vector(marker.scale, size)
    marker.points = [
        Point(x=float(x), y=float(y), z=float(z)) for x, y, z, *_ in ((*p, state.position[2]) for p in points)
    ]
    return marker


def vehicle_markers(
    config: Config,
    state: State,
    sectors: Array,
    commands: Mapping[str, Command],
    force: tuple[float, float],
) -> list[Any]:
    pose, width = shapes.pose_of(state.motion()), 2 * config.vehicle.radius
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
        arc = np.column_stack((arc, state.position[2] + command.climb * np.linspace(0, shapes.ARC_TIME, len(arc))))
        markers.append(
            _marker(state, f"command {name}", Marker.LINE_STRIP, shapes.COMMAND_COLOURS[name], (0.1, 0, 0), arc)
        )
    return markers


def mission_markers(config: Config, state: State, goal: tuple[float, ...]) -> list[Any]:
    markers, bounds = [], config.mission.bounds
    if goal:
        width, level = 2 * config.mission.goal_radius, len(goal) == 2
        kind, size = (Marker.CYLINDER, (width, width, 0.1)) if level else (Marker.SPHERE, (width,) * 3)
        markers.append(_marker(state, "goal", kind, (255, 215, 0), size))
        markers[-1].color.a = 0.5
        set_vector(markers[-1].pose.position, (*goal, state.position[2])[:3])
    if bounds:
        ring = np.array(bounds)[[0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 2)
        if heights := bounds[4:]:  # round the bottom, then round the top with a way down and up again at each corner
            low, high = (np.insert(ring, 2, height, axis=1) for height in heights)
            ring = np.vstack((low, np.stack((high, low, high), axis=1).reshape(-1, 3)))
        markers.append(_marker(state, "bounds", Marker.LINE_STRIP, (255, 80, 80), (0.2, 0, 0), ring))
    if corners := config.search.polygon:
        ring = np.reshape([*corners, *corners[:2]], (-1, 2))
        markers.append(_marker(state, "search area", Marker.LINE_STRIP, (80, 200, 255), (0.2, 0, 0), ring))
    return markers
