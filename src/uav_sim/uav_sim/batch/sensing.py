"""The three ways in which a batch senses, from the quickest to the one that is always right."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from uav_core.config import Config
from uav_core.jit import compiled
from uav_core.kernel import Array
from uav_core.motion import point_of
from uav_core.scan import SECTORS
from uav_core.state import NANOSECONDS, History, State
from uav_perception.depth import Shot
from uav_perception.lens import Lens
from uav_perception.slicing import slice_one, slice_scan
from uav_perception.space import Spaces, space_of, update_one, update_space
from uav_perception.views import Views, make_views
from uav_perception.vision import Vision
from uav_rl_policy.observation import observe_from_sectors
from uav_sim.batch.flight import Flight, odometry
from uav_sim.dynamics import attitude
from uav_sim.noise import normal
from uav_sim.render import render_depth
from uav_sim.scene import Scene
from uav_sim.sensors import cast_lines, sense_sectors
from uav_sim.stereo import spoil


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
        self._cameras = config.cameras.fitted()
        # Perception asks of nothing beyond this, but stereo tells a far wall from the sky.
        reach = config.perception.max_range + config.cameras.outreach + 0.5
        self._far = max(reach, config.sim.stereo * config.sim.stereo_range)
        self._lenses = {name: Lens.of(camera) for name, camera in self._cameras.items()}
        self._visions: dict[int, tuple[Vision, History]] = {}

    def render(self, scene: Scene, flight: Flight) -> list[Array]:
        sim, body, cameras = self._config.sim, flight.body, self._cameras.values()
        t, pose = odometry(flight).t, (np.array((body.x, body.y, body.z)), attitude(body))
        images = [render_depth(scene, t, camera, *pose, flight.task.world, self._far) for camera in cameras]
        if sim.depth_noise or sim.stereo:
            rng = np.random.default_rng((int(flight.noise.bits), flight.steps))
            for camera, image in zip(cameras, images):
                spoil(sim, camera, image, *pose, rng)
        return images

    def perceive(
        self, index: int, flight: Flight, images: Sequence[Array], rotation: Array, scan: Array
    ) -> dict[str, str]:
        """Returns what is wrong with each camera that perception has refused."""
        motion, body = odometry(flight), flight.body
        if flight.steps == 0:
            self._visions[index] = Vision(self._config), History()
        vision, history = self._visions[index]
        position, velocity, spin = np.array(
            (motion[1:4], motion[5:8], (body.roll_rate, body.pitch_rate, body.yaw_rate))
        )
        history.add(state := State(round(motion.t * NANOSECONDS), position, rotation, velocity, spin))
        shots = {name: Shot(lens, image, state) for (name, lens), image in zip(self._lenses.items(), images)}
        problems = vision.fill(shots, history, self._views)
        slice_one(self._record, self._spaces, index, self._views, motion, point_of(flight.waypoint), scan)
        update_one(self._record, self._spaces, index, self._views, scan, motion)
        return problems
