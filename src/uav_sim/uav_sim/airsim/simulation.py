"""The world that the server serves: its clock, its obstacles and a vehicle."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

import numpy as np

from airsim_bridge.settings import DEFAULT_VEHICLE, spacing_of
from uav_core.config import Config, as_record
from uav_core.kernel import Array
from uav_core.settings.cameras import Camera
from uav_core.state import NANOSECONDS
from uav_sim.airsim.vehicle import Vehicle
from uav_sim.detector import Detector, detect_one
from uav_sim.missions import take_off_point
from uav_sim.render import render_depth
from uav_sim.scene import SURFACE, Scene, build_scene
from uav_sim.shapes import Obstacle, Row
from uav_sim.world import MissionSpec, World

_STEP, _LOCKSTEP = 0.01, 0.025  # s: the longest step of physics in real time, and in lockstep
_MOST_BEHIND = 0.25  # s of wall time; past that, the simulated clock falls behind as AirSim's does


@dataclass(frozen=True)
class Quirks:
    dialect: str = "airsim-1.8"
    clock_speed: float = 1.0
    render_rate: float = 0.0  # frames a second of wall time; 0 for as fast as asked
    empty_images: float = 0.0  # share of captures that fail
    seed: int = 0


class Simulation:
    def __init__(self, config: Config, world: World, mission: MissionSpec, quirks: Quirks) -> None:
        self.config, self.world, self.quirks = config, world, quirks
        self.vehicle_name = config.airsim.vehicle or DEFAULT_VEHICLE
        self.vehicle = Vehicle(config, take_off_point(world, config, mission), float(mission.yaw))
        self.origin = self.vehicle.position  # AirSim's positions are from the spawn point
        self.fleet = [config]  # of all the vehicles that the server has
        self.rng = np.random.default_rng(quirks.seed)
        self.t, self.paused = 0.0, False
        self.epoch = time.time_ns()
        self.objects: dict[str, Row] = {}  # spawned by clients
        self._scene: Scene | None = None
        self._detector = Detector.new()
        self._detector.noise.bits, self._detector.target = np.uint64(quirks.seed), mission.goal
        self._records = (config.record(), as_record(config.search))
        self.vehicle.compile(self.scene)  # these three compile now, rather than while a client waits
        self.depth(config.cameras.front)
        if config.search.enabled:
            self.detector()
        self._wall = time.monotonic()

    @property
    def scene(self) -> Scene:
        if self._scene is None:
            obstacles = np.zeros(len(self.world.obstacles) + len(self.objects), Obstacle.DTYPE)
            obstacles[: len(self.world.obstacles)] = self.world.obstacles
            obstacles[len(self.world.obstacles) :] = np.array(list(self.objects.values()), Obstacle.DTYPE)
            self._scene = build_scene([replace(self.world, obstacles=obstacles)])
        return self._scene

    def stamp(self, t: float) -> int:
        return self.epoch + round(t * NANOSECONDS)

    def catch_up(self) -> None:
        """Bring the simulated clock level with the wall's."""
        now, last = time.monotonic(), self._wall
        speed = self.quirks.clock_speed
        if (now - last) * speed >= _STEP / 5:
            self._wall = now
            if not self.paused and not self.config.airsim.lockstep:
                self.run(min(now - last, _MOST_BEHIND) * speed)

    def run(self, seconds: float) -> None:
        steps = max(int(np.ceil(seconds / (_LOCKSTEP if self.config.airsim.lockstep else _STEP) - 1e-6)), 1)
        for _ in range(steps):
            self._step(seconds / steps)

    def finish_move(self) -> None:
        """Lockstep: time passes only while a move runs, and takes no wall time."""
        while self.vehicle.move:
            self.run(min(self.vehicle.move.until - self.t, 2 * _LOCKSTEP))

    def _step(self, dt: float) -> None:
        self.vehicle.step(self.t, dt, self.scene, self._name_of)
        self.t += dt

    def _name_of(self, index: int) -> str:
        spawned = index - len(self.world.obstacles)
        return "surface" if index == SURFACE else list(self.objects)[spawned] if spawned >= 0 else f"obstacle {index}"

    def objects_changed(self) -> None:
        self._scene = None

    def depth(self, camera: Camera) -> Array:
        return render_depth(self.scene, self.t, camera, self.vehicle.position, self.vehicle.rotation)

    def detector(self) -> Detector:
        detect_one(*self._records, self._detector, self.scene, self.t, self.vehicle.body)
        return self._detector


def simulate_fleet(fleet: list[Config], world: World, mission: MissionSpec, quirks: Quirks) -> list[Simulation]:
    """One for each vehicle, placed as `make_settings` places them. They neither see nor hit one another."""
    simulations = []
    for index, config in enumerate(fleet):
        own = np.array([mission]).view(np.recarray)[0]
        own.start.x += index * spacing_of(fleet)
        simulations.append(Simulation(config, world, own, quirks))
        simulations[-1].fleet = fleet
    return simulations
