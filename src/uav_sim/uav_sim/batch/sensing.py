"""The three ways in which a batch senses, from the quickest to the one that is always right."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from uav_core.config import Config
from uav_core.jit import compiled
from uav_core.kernel import Array
from uav_core.motion import point_of
from uav_core.scan import SECTORS
from uav_core.state import NANOSECONDS, State
from uav_perception.depth import Lens, Shot, fill_views
from uav_perception.slicing import slice_one, slice_scan
from uav_perception.space import Spaces, space_of, update_one, update_space
from uav_perception.views import Views, make_views
from uav_rl_policy.observation import observe_from_sectors
from uav_sim.batch.flight import Flight, odometry
from uav_sim.dynamics import attitude
from uav_sim.noise import normal
from uav_sim.render import render_depth
from uav_sim.scene import Scene
from uav_sim.sensors import cast_lines, sense_sectors


@compiled
def observe_sectors_alone(
    configs: Array, scene: Scene, flights: Array, view: tuple[float, float], kind: int, stepped: Array, out: Array
) -> None:
    config = configs[0]
    for index in range(len(flights)):
        flight = flights[index]
        if stepped[index] and flight.lost == 0:
            motion = odometry(flight)
            sense_sectors(config, scene, flight.task.world, motion.t, flight.body, view, flight.sectors)
            for sector in range(SECTORS if config.sim.depth_noise > 0 else 0):
                flight.sectors[sector, 0] *= 1 + config.sim.depth_noise * normal(flight.noise)
            observe_from_sectors(config, kind, motion, point_of(flight.waypoint), flight.sectors, out[index])


@compiled
def sense_lines(
    configs: Array,
    scene: Scene,
    flights: Array,
    mounts: Array,
    views: Views,
    spaces: Spaces,
    keep: bool,
    fresh: Array,
    scans: Array,
) -> None:
    """`views` is scratch. The model of space is brought up to date only if something will `keep` asking it."""
    config, depths = configs[0], np.empty(views.depths.shape[1])
    for index in range(len(flights)):
        flight = flights[index]
        if fresh[index]:
            motion, space = odometry(flight), space_of(spaces, index)
            cast_lines(config, scene, flight.task.world, flight.body, motion, mounts, flight.noise, depths, views)
            slice_scan(config, space, views, motion, point_of(flight.waypoint), scans[index])
            if keep:
                update_space(config, space, views, scans[index], motion)


class Cameras:
    """Whole depth images, through the perception node's own functions."""

    def __init__(self, config: Config, spaces: Spaces) -> None:
        self._config, self._record, self._spaces, self._views = config, config.record(), spaces, make_views()
        self._furthest = max(math.hypot(c.x, c.y, c.z) for c in config.cameras.fitted().values())
        self._lenses = [Lens.of(camera) for camera in config.cameras.fitted().values()]

    def render(self, scene: Scene, flight: Flight) -> list[Array]:
        config, body = self._config, flight.body
        t = odometry(flight).t
        pose = (np.array((body.x, body.y, body.z)), attitude(body), flight.task.world)
        far = config.perception.max_range + self._furthest + 0.5  # perception asks of nothing beyond this
        images = [render_depth(scene, t, camera, *pose, far) for camera in config.cameras.fitted().values()]
        if config.sim.depth_noise:
            rng = np.random.default_rng((int(flight.noise.bits), flight.steps))
            for image in images:
                image *= 1 + config.sim.depth_noise * rng.standard_normal(image.shape, np.float32)
        return images

    def perceive(self, index: int, flight: Flight, images: Sequence[Array], rotation: Array, scan: Array) -> None:
        motion = odometry(flight)
        state = State(round(motion.t * NANOSECONDS), np.array(motion[1:4]), rotation, np.zeros(3), np.zeros(3))
        fill_views(self._config, [Shot(lens, image, state) for lens, image in zip(self._lenses, images)], self._views)
        slice_one(self._record, self._spaces, index, self._views, motion, point_of(flight.waypoint), scan)
        update_one(self._record, self._spaces, index, self._views, scan, motion)
