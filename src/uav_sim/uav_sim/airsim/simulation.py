"""The world that the server serves: its clock, its obstacles and its one vehicle."""

from __future__ import annotations

import time
from dataclasses import dataclass

import numpy as np

from uav_core.config import Config, as_record
from uav_core.kernel import Array, Record
from uav_core.settings.cameras import Camera
from uav_core.state import NANOSECONDS
from uav_sim.airsim.vehicle import Vehicle
from uav_sim.detector import DETECTOR, detect_one
from uav_sim.render import render_depth
from uav_sim.shapes import OBSTACLE, Row
from uav_sim.world import World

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
    def __init__(self, config: Config, world: World, mission: Record, quirks: Quirks) -> None:
        self.config, self.world, self.quirks = config, world, quirks
        self.vehicle = Vehicle(config, (float(mission["x"]), float(mission["y"]), float(mission["yaw"])))
        self.origin = self.vehicle.position  # AirSim's positions are from the spawn point
        self.rng = np.random.default_rng(quirks.seed)
        self.t, self.paused = 0.0, False
        self.epoch = time.time_ns()
        self.objects: dict[str, Row] = {}  # spawned by clients
        self.obstacles = world.obstacles
        self._detectors = np.array([(quirks.seed, (mission["goal_x"], mission["goal_y"]), 0, 0, (0, 0))], DETECTOR)
        self._records = (config.record(), as_record(config.search))
        self._step(0.0)  # these three compile now, rather than while a client waits
        self.depth(config.cameras.front)
        if config.search.enabled:
            self.detector()
        self._wall = time.monotonic()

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
        self.vehicle.step(self.t, dt, self.obstacles, self._name_of)
        self.t += dt

    def _name_of(self, index: int) -> str:
        spawned = index - len(self.world.obstacles)
        return list(self.objects)[spawned] if spawned >= 0 else f"obstacle {index}"

    def objects_changed(self) -> None:
        self.obstacles = np.concatenate((self.world.obstacles, np.array(list(self.objects.values()), OBSTACLE)))

    def depth(self, camera: Camera) -> Array:
        return render_depth(self.obstacles, self.t, camera, self.vehicle.position, self.vehicle.rotation)

    def detector(self) -> Record:
        detect_one(*self._records, self._detectors, self.obstacles, self.t, self.vehicle.bodies)
        return self._detectors[0]
