"""Gazebo as a back end of the vehicle layer. Its time passes only in `advance`, so it never flies on by itself."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

import numpy as np

from gazebo_bridge.install import RELAY, environment_of, find_gazebo, isolation, python_of
from gazebo_bridge.sdf import STEP, mover_name, write_world
from uav_control.backend import Backend, Reading
from uav_core.config import CONTROL_PERIOD, FRAME_PERIOD, Config
from uav_core.errors import UavnavError
from uav_core.geo import SIMULATED_ORIGIN
from uav_core.geometry import matrix_from_quaternion
from uav_core.kernel import Array
from uav_core.motion import Point
from uav_core.state import NANOSECONDS, State
from uav_sim.scene import build_scene, clearances
from uav_sim.shapes import centre
from uav_sim.world import World

_PRESSED = -0.3  # m/s: the sphere would roll away if the motors stopped, so on the ground they hold it down
_EPOCH = 1000 * NANOSECONDS  # Gazebo's clock starts at 0, which as a stamp means none


class GazeboBackend(Backend):
    def __init__(self, config: Config, world: World, origin: Point, yaw: float) -> None:
        """`origin` is odom's, in the world's frame."""
        self._config, self.rest_height = config, _resting_height(config, world, origin)
        self._twist, self._landed, self._touched, self._time = [0.0, 0.0, _PRESSED, 0.0], True, "", 0.0
        self._movers = {mover_name(index): item for index, item in enumerate(world.obstacles) if item.patrol_rate}
        self._folder = tempfile.TemporaryDirectory(prefix="uavnav-")
        self._log = Path(self._folder.name, "gazebo.log")
        self._start(write_world(config, world, origin, self.rest_height, yaw, self._log.parent))

    def _start(self, sdf: Path) -> None:
        prefix, isolated, (self._relay, theirs) = find_gazebo(self._config), isolation(), Pipe()
        self.isolated = bool(isolated)
        options = {
            "socket": theirs.fileno(),
            "isolated": self.isolated,
            "gz": str(prefix / "bin" / "gz"),
            "world": str(sdf),
            "window": self._config.gazebo.window,
            "step": round(STEP * NANOSECONDS),
            "cameras": self._config.cameras.active,
        }
        with theirs, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [*isolated, python_of(prefix), RELAY, json.dumps(options)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment_of(prefix),
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def advance(self, film: bool) -> tuple[Reading, dict[str, Array]]:
        """Run one control period under the last setpoint. With `film`, that must end on a frame."""
        self._time += CONTROL_PERIOD
        movers = [
            (name, *np.subtract(centre(item, self._time), (item.x, item.y)).tolist())
            for name, item in self._movers.items()
        ]
        request = {"twist": self._twist, "steps": round(CONTROL_PERIOD / STEP), "movers": movers}
        answer, pixels = self._ask(request | {"film": film * round(FRAME_PERIOD * NANOSECONDS)})
        self._touched = answer["touched"].replace("_", " ") or self._touched
        cameras = self._config.cameras.fitted().items()
        images = {
            name: np.frombuffer(data, "<f4").reshape(c.height, c.width).copy()
            for (name, c), data in zip(cameras, pixels)
        }
        state = _state_from(*answer["poses"])
        return Reading(state, self._landed, geo=SIMULATED_ORIGIN.moved(*state.position.tolist())), images

    def _ask(self, request: dict[str, Any]) -> tuple[dict[str, Any], list[bytes]]:
        try:
            self._relay.send_bytes(json.dumps(request).encode())
            answer = json.loads(self._relay.recv_bytes())
            if "error" not in answer:
                return answer, [self._relay.recv_bytes() for _ in answer["images"]]
        except (OSError, EOFError):
            answer = {"error": "its relay ended"}
        log = self._log.read_text(errors="replace").strip()
        hint = "; it needs an EGL driver, such as Debian's libegl-mesa0 and libgl1-mesa-dri" * ("OGRE" in log.upper())
        raise UavnavError(f"Gazebo failed: {answer['error']}{hint}. Its log ends: {' '.join(log[-300:].split())}")

    def send(self, velocity: Point, yaw_rate: float, state: State | None) -> None:
        """Its controller takes the velocity in the tilted body frame."""
        in_body = (np.array(velocity) @ state.rotation).tolist() if state else [0.0, 0.0, _PRESSED * self._landed]
        self._twist = [*in_body, float(yaw_rate)]

    def begin_takeoff(self, height: float) -> None:
        pass

    def lift(self, reading: Reading) -> bool:
        self._landed = False
        return True

    def disarm(self, reading: Reading) -> bool:
        self._landed = True
        return True

    def last_hit(self, state: State) -> str:
        touched, self._touched = self._touched, ""
        return touched

    def close(self) -> None:
        """The relay ends Gazebo when its socket closes."""
        self._relay.close()
        try:
            self._process.wait(1)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._folder.cleanup()


def _resting_height(config: Config, world: World, origin: Point) -> float:
    """The least at which the sphere is clear of the ground, which may slope."""
    radius = config.vehicle.radius
    heights = np.linspace(1.01, 2, 50) * radius
    clear = clearances(build_scene([world]), np.array(origin) + np.outer(heights, (0, 0, 1)), radius, False) >= radius
    return float(heights[clear.argmax()])


def _state_from(before: list[float], now: list[float]) -> State:
    """From two poses a step apart. Gazebo's own twist is 20 ms late, and spikes when the yaw passes 180 degrees."""
    dt = (now[0] - before[0]) / NANOSECONDS
    earlier, rotation = (matrix_from_quaternion((pose[4], pose[5], pose[6], pose[7])) for pose in (before, now))
    turn = earlier.T @ rotation
    spin = (turn - turn.T)[[2, 0, 1], [1, 2, 0]] / (2 * dt)
    return State(_EPOCH + int(now[0]), np.array(now[1:4]), rotation, np.subtract(now[1:4], before[1:4]) / dt, spin)
