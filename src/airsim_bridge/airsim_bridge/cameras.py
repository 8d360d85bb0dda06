"""Choosing which of a server's cameras to fly with."""

from __future__ import annotations

import json
import math
from functools import cache

import numpy as np

from airsim_bridge import ned
from airsim_bridge.client import Client
from airsim_bridge.settings import BUILT_IN_CAMERAS, Served, ServedCamera, camera_settings
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.geometry import euler_from_matrix
from uav_core.settings.cameras import AHEAD, Camera

_TOLERANCE = 0.011  # m or degrees
_LEAST_GAIN, _FURTHEST_BACK = 10.0, 135.0  # degrees of view that a side camera must add, and of yaw
_ATTEMPTS = 5  # at a first image, since a capture may fail


def check_cameras(client: Client) -> None:
    """For a node, which cannot change the cameras that the others have been told of."""
    if values := find_cameras(client):
        config = client.config
        ours, theirs = config.values(), config.changed(values).values()
        key = next(key for key in values if ours[key] != theirs[key])
        raise UavnavError(
            f"AirSim's cameras give {key} as {theirs[key]!r}, and not {ours[key]!r}. `uavnav fly` and the launch file "
            f"adopt them by themselves; or {_advice(client.settings(), config.cameras.front)}"
        )


def choose_vehicle(client: Client) -> str:
    """The configured name. With none, that of the only vehicle with depth cameras, if it is not the default one."""
    served = client.settings()
    bare = not any(camera.for_depth for camera in served.cameras)
    return client.vehicle or (served.with_depth[0] if bare and len(served.with_depth) == 1 else "")


def find_cameras(client: Client) -> dict[str, object]:
    """The settings that describe the server's best cameras; none if the configured ones are there."""
    config, served = client.config, client.settings()
    problems: dict[str, str] = {}
    by_name, fitted = {given.name: given for given in served.cameras}, config.cameras.fitted().values()
    usable = cache(lambda name: _usable(client, by_name[name], problems) if name in by_name else None)
    if all(_matches(camera, usable(camera.airsim_name), by_name.get(camera.airsim_name)) for camera in fitted):
        return {}
    configured = [camera.airsim_name for camera in fitted]
    added = [given for given in served.cameras if given.name not in BUILT_IN_CAMERAS]
    # Those with the configured names; then those that are set up for depth; then any, with AirSim's default optics.
    choices = [configured * all(map(usable, configured))]
    choices += [[given.name for given in group if given.for_depth] for group in (added, served.cameras)]
    for names in (*choices, [given.name for given in added], list(by_name)):
        if slots := _arranged(list(filter(None, map(usable, names)))):
            values = {
                f"cameras.{slot}.{key}": value for slot, camera in slots.items() for key, value in vars(camera).items()
            }
            return {"cameras.active": list(slots), **values}
    causes = "; ".join(f"'{name}' {problems.get(name, 'does not look ahead')}" for name in by_name)
    raise UavnavError(
        f"none of AirSim's cameras will do: {causes}. To add one, {_advice(served, config.cameras.front)}"
    )


def _advice(served: Served, camera: Camera) -> str:
    entry = f'"{camera.airsim_name}": {json.dumps(camera_settings(camera))}'
    where = f"in settings.json, under Vehicles.{served.vehicle}.Cameras"
    return f"{where}, put {entry} (`uavnav airsim-settings` prints a whole file)"


def _matches(camera: Camera, found: Camera | None, given: ServedCamera | None) -> bool:
    """A built-in camera's pose is left out, since it is measured, and only roughly while the vehicle moves."""
    if found is None or given is None:
        return False
    return all(abs(_turned(key, getattr(camera, key) - getattr(found, key))) < _TOLERANCE for key in given.values)


def _turned(key: str, value: float) -> float:
    """An angle of 290 degrees is one of -70."""
    return math.remainder(value, 360) if key in ("roll", "yaw") and math.isfinite(value) else value


def _usable(client: Client, given: ServedCamera, problems: dict[str, str]) -> Camera | None:
    try:
        if given.problem:
            raise UavnavError(given.problem)
        values = {key: _turned(key, value) for key, value in given.values.items()}
        camera = _checked(given.name, values)  # before an image of any size is asked for
        return camera if given.certain else _checked(given.name, values | _from_an_image(client, given))
    except UavnavError as error:
        problems[given.name] = str(error)
        return None


def _checked(name: str, values: dict[str, float]) -> Camera:
    try:
        settings = {f"cameras.front.{key}": round(value, 4) for key, value in values.items()}
        return Config().changed({**settings, "cameras.front.airsim_name": name}).cameras.front
    except UavnavError as error:
        raise UavnavError(f"is out of range ({str(error).removeprefix('cameras.front.')})") from None


def _from_an_image(client: Client, given: ServedCamera) -> dict[str, float]:
    """The size that really comes, and a built-in camera's pose."""
    pixels = int(given.values["width"] * given.values["height"])
    for _ in range(_ATTEMPTS):
        replies, state = client.images([given.name], pixels), client.read().state
        if replies and replies[0]["width"] > 0:
            break
    else:
        if "x" in given.values:
            return {}
        raise UavnavError("is built in, and gives no depth image")
    reply = replies[0]
    found = {"width": reply["width"], "height": reply["height"]}
    if found != {key: given.values[key] for key in found}:
        found["fov"] = 90.0  # release 1.7 leaves CameraDefaults off the cameras that settings add
    if "x" not in given.values:
        place = (ned.read_vector(reply["camera_position"]) - state.position) @ state.rotation
        angles = np.degrees(euler_from_matrix(state.rotation.T @ ned.read_rotation(reply["camera_orientation"])))
        found |= dict(zip(("x", "y", "z", "roll", "pitch", "yaw"), (np.round([*place, *angles], 2) + 0.0).tolist()))
    return found


def _arranged(cameras: list[Camera]) -> dict[str, Camera]:
    """The one that looks most nearly ahead, and on each side the one that best carries its view on."""
    level = [camera for camera in cameras if abs(camera.pitch) < camera.fov / 2 * camera.height / camera.width]
    ahead = [camera for camera in level if abs(camera.yaw) <= camera.fov / 2 - AHEAD]
    if not ahead:
        return {}
    front = min(ahead, key=lambda camera: (abs(camera.yaw) + abs(camera.pitch), -camera.fov))
    slots = {"front": front}
    for slot, sign in (("left", 1), ("right", -1)):
        edge = sign * front.yaw + front.fov / 2
        beside = [
            c for c in level if 0 < sign * c.yaw <= _FURTHEST_BACK and sign * c.yaw + c.fov / 2 > edge + _LEAST_GAIN
        ]
        if beside:
            slots[slot] = min((abs(sign * c.yaw - c.fov / 2 - edge), index, c) for index, c in enumerate(beside))[2]
    return {slot: slots[slot] for slot in ("left", "front", "right") if slot in slots}
