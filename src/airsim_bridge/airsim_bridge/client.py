"""One AirSim vehicle, in our frames, whichever dialect the server speaks."""

from __future__ import annotations

import contextlib
import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from airsim_bridge import ned
from airsim_bridge.protocol import DEPTH_PLANAR, DIALECTS, Dialect, Struct, decode, encode
from airsim_bridge.rpc import REPLY_LIMIT, Connection, LinkError, RemoteError
from airsim_bridge.settings import Served, read_settings
from airsim_bridge.wire import ProtocolError
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.geo import Geo
from uav_core.geometry import OPTICAL_AXES
from uav_core.kernel import Array
from uav_core.settings.cameras import Camera
from uav_core.state import NANOSECONDS, State

_MOVE_GAP = 0.006  # s: of two moves sent closer together, AirSim may run the older last
_POSE_AGREEMENT = 0.05  # between the body poses that the cameras imply: m, and elements of the rotation


class Telemetry(NamedTuple):
    state: State
    landed: bool
    geo: Geo


class Capture(NamedTuple):
    state: State  # when the images were taken
    images: dict[str, Array]  # planar depth (m) by camera; all NaN where the capture failed


def at_address(config: Config, address: str) -> Config:
    """The configuration with AirSim at HOST:PORT, or at HOST."""
    default_port = config.airsim.port
    host, colon, port = address.strip().rpartition(":")
    if not colon:
        host, port = port, str(default_port)
    if not host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise UavnavError(f"{address!r} is not an address; expected HOST:PORT, such as 127.0.0.1:{default_port}")
    return config.changed({"airsim.host": host.strip("[]"), "airsim.port": port})


def connect(config: Config) -> Client:
    """Keep trying for a while, since the server may still be starting."""
    deadline, where = time.monotonic() + config.airsim.connect_timeout, f"{config.airsim.host}:{config.airsim.port}"
    while True:
        try:
            return Client(config)
        except ProtocolError as error:
            raise ProtocolError(f"the server at {where} is not AirSim: {error}") from None
        except LinkError as error:
            if time.monotonic() >= deadline:
                raise LinkError(f"no AirSim server at {where}: {error}") from None
            time.sleep(0.05)


class Client:
    def __init__(self, config: Config) -> None:
        self.config, self.vehicle = config, config.airsim.vehicle
        self.rpc = Connection(config.airsim.host, config.airsim.port)
        self._moved_at = 0.0
        try:
            self.dialect = self._detect()
        except UavnavError:
            self.rpc.close()
            raise

    def _detect(self) -> Dialect:
        """By calls that change nothing."""
        version = self.rpc.call("getServerVersion")
        if type(version) is not int:
            raise ProtocolError("its version is not a number")
        if version >= 3:
            return DIALECTS["cosys"]
        # Of the default vehicle, so that a wrong name is left for `settings`, which lists the right ones.
        if isinstance(self.rpc.call("getMultirotorState", ""), list):
            return DIALECTS["colosseum"]
        try:
            self.rpc.call("simListAssets")
        except RemoteError:
            return DIALECTS["airsim-1.6"]
        return DIALECTS["airsim-1.8"]

    def ask(self, kind: Any, method: str, *arguments: Any) -> Any:
        return decode(kind, self.rpc.call(method, *arguments), self.dialect)

    def encoded(self, kind: Any, value: Any) -> Any:
        return encode(kind, value, self.dialect)

    def _on_camera(self) -> tuple[Any, ...]:
        return (self.vehicle, False) if self.dialect.external else (self.vehicle,)

    def _on_detector(self) -> tuple[Any, ...]:
        return (*self._on_camera(), "") if self.dialect.annotations else self._on_camera()

    def settings(self) -> Served:
        return read_settings(self.ask(str, "getSettingsString"), self.vehicle)

    def set_fields_of_view(self) -> None:
        """Releases 1.7.0 and 1.8.0 render about 90° whatever the settings say, and cannot be told from 1.8.1."""
        for camera in self.config.cameras.fitted().values() if self.dialect == DIALECTS["airsim-1.8"] else ():
            with contextlib.suppress(RemoteError):  # a server without the call has not that fault either
                self.rpc.call("simSetCameraFov", camera.airsim_name, float(camera.fov), *self._on_camera())

    def arm(self) -> None:
        self.rpc.call("enableApiControl", True, self.vehicle)
        if not self.rpc.call("armDisarm", True, self.vehicle):
            raise RemoteError("AirSim refused to arm the vehicle")

    def read(self) -> Telemetry:
        reply = self.ask("MultirotorState", "getMultirotorState", self.vehicle)
        motion = reply["kinematics_estimated"]
        if not 0 <= reply["timestamp"] < 2**31 * NANOSECONDS:
            raise ProtocolError(f"the timestamp {reply['timestamp']} is out of range")
        state = State(
            reply["timestamp"],
            ned.read_vector(motion["position"]),
            ned.read_rotation(motion["orientation"]),
            ned.read_vector(motion["linear_velocity"]),
            ned.read_vector(motion["angular_velocity"], ned.BODY),
        )
        return Telemetry(state, reply["landed_state"] == 0, ned.read_geo_point(reply["gps_location"]))

    def last_collision(self) -> tuple[int, str]:
        """Its time and object. A change of time is the one sign of a hit that every version gives."""
        reply = self.ask("CollisionInfo", "simGetCollisionInfo", self.vehicle)
        return reply["time_stamp"], reply["object_name"]

    def move(self, velocity: tuple[float, float, float], yaw_rate: float, duration: float) -> None:
        """moveByVelocity, since moveByVelocityZ responds more slowly the higher it flies."""
        north, east, down = ned.write_vector(velocity).values()
        arguments = (
            north,
            east,
            down,
            duration,
            0,
            self.encoded("YawMode", ned.write_yaw_rate(yaw_rate)),
            self.vehicle,
        )
        if self.config.airsim.lockstep:
            self.rpc.call("moveByVelocity", *arguments)
            return
        time.sleep(max(self._moved_at + _MOVE_GAP - time.monotonic(), 0))
        self.rpc.tell("moveByVelocity", *arguments)
        self._moved_at = time.monotonic()

    def images(self, names: list[str], pixels: int) -> list[Struct]:
        """The cameras' planar depth, or nothing if the call fails. `pixels` is how many to expect in all."""
        requests = [{"camera_name": name, "image_type": DEPTH_PLANAR, "pixels_as_float": True} for name in names]
        self.rpc.splitter.limit = REPLY_LIMIT + 9 * pixels
        try:
            return self.ask(
                ["ImageResponse"], "simGetImages", self.encoded(["ImageRequest"], requests), *self._on_camera()
            )
        except RemoteError:
            return []

    def capture(self) -> Capture:
        cameras = self.config.cameras.fitted()
        replies = self.images(
            [c.airsim_name for c in cameras.values()], sum(c.width * c.height for c in cameras.values())
        )
        replies = (
            replies
            if len(replies) == len(cameras)
            else [decode("ImageResponse", self.encoded("ImageResponse", {}), self.dialect)] * len(cameras)
        )
        images = {name: _depth(camera, reply) for (name, camera), reply in zip(cameras.items(), replies)}
        if all((image == 1).all() for image in images.values()):  # some maps give this in place of depth
            images = {name: np.full_like(image, np.nan) for name, image in images.items()}
        return Capture(_at_capture(self.read().state, list(zip(cameras.values(), replies))), images)

    def watch_for(self, name: str, reach: float) -> None:
        """Have every camera detect the objects that match `name`, within `reach` metres."""
        if self.dialect.annotations and not self.settings().moves_world_origin:
            raise RemoteError('Cosys-AirSim misplaces detections unless settings.json has "MoveWorldOrigin": true')
        for camera in self.config.cameras.fitted().values():
            which = (camera.airsim_name, DEPTH_PLANAR)
            self.rpc.call("simClearDetectionMeshNames", *which, *self._on_detector())
            self.rpc.call("simSetDetectionFilterRadius", *which, 100.0 * reach, *self._on_detector())
            self.rpc.call("simAddDetectionFilterMeshName", *which, name, *self._on_detector())

    def detections(self) -> list[Array]:
        """Positions in odom, each object once. By `geo_point`: AirSim takes the spawn offset off `relative_pose`."""
        found = {}
        for camera in self.config.cameras.fitted().values():
            for item in self.ask(
                ["DetectionInfo"], "simGetDetections", camera.airsim_name, DEPTH_PLANAR, *self._on_detector()
            ):
                found[item["name"]] = item["geo_point"]
        if not found:
            return []
        here = self.read()
        return [here.state.position + here.geo.offset_to(ned.read_geo_point(point)) for point in found.values()]

    def close(self) -> None:
        self.rpc.close()


def _depth(camera: Camera, reply: Struct) -> Array:
    shape, pixels = (camera.height, camera.width), reply["image_data_float"]
    if (reply["height"], reply["width"]) != shape or len(pixels) != shape[0] * shape[1]:
        return np.full(shape, np.nan, np.float32)
    try:
        return np.asarray(pixels, np.float32).reshape(shape)
    except (TypeError, ValueError):
        raise ProtocolError("an image's pixels are not numbers") from None


def _at_capture(state: State, replies: list[tuple[Camera, Struct]]) -> State:
    """Rendering takes time, so take the pose from the cameras' own, where they agree on one."""
    poses, stamps = [], []
    for camera, reply in replies:
        if reply["width"] and 0 <= state.stamp - reply["time_stamp"] < NANOSECONDS:
            rotation = ned.read_rotation(reply["camera_orientation"]) @ OPTICAL_AXES @ camera.rotation().T
            poses.append(
                np.column_stack((rotation, ned.read_vector(reply["camera_position"]) - rotation @ camera.position()))
            )
            stamps.append(reply["time_stamp"])
    if not poses:
        return state
    guess = state.at(min(stamps))
    taken = replace(guess, position=poses[0][:, 3], rotation=poses[0][:, :3])
    agreed = np.ptp(poses, axis=0).max() < _POSE_AGREEMENT and np.abs(taken.rotation - guess.rotation).max() < 0.5
    return taken if agreed and not taken.jumped_from(state) else guess
