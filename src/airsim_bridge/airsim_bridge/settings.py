"""AirSim's settings.json: writing it for our cameras, and reading a server's."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from airsim_bridge.protocol import DEPTH_PLANAR
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.settings.cameras import Camera

DEFAULT_VEHICLE = "Drone1"
_FRONT_CAMERA = ("front_center", "0", "fpv", "")  # its names
BUILT_IN_CAMERAS = (*_FRONT_CAMERA, "front_right", "front_left", "bottom_center", "back_center", "1", "2", "3", "4")
_SPACING = 4  # m between vehicles
_POSE_KEYS = {"X": 1, "Y": -1, "Z": -1, "Roll": 1, "Pitch": -1, "Yaw": -1}  # each with its sign against ours
_CAPTURE_KEYS = {"Width": "width", "Height": "height", "FOV_Degrees": "fov"}
_CAPTURE_DEFAULTS = {"Width": 256, "Height": 144, "FOV_Degrees": 90}


def camera_settings(camera: Camera) -> dict[str, Any]:
    """All six pose keys, since AirSim takes a missing one as NaN."""
    pose = {key: sign * getattr(camera, key.lower()) + 0.0 for key, sign in _POSE_KEYS.items()}
    capture = {theirs: getattr(camera, ours) for theirs, ours in _CAPTURE_KEYS.items()}
    return {**pose, "CaptureSettings": [{"ImageType": DEPTH_PLANAR, **capture}]}


def spacing_of(fleet: list[Config]) -> int:
    """The metres from each vehicle to the next."""
    return max(_SPACING, *(math.ceil(4 * config.clear_radius) for config in fleet))


def make_settings(config: Config, *others: Config, clock_speed: float = 1) -> dict[str, Any]:
    """A vehicle for each configuration, in a row from west to east."""
    vehicles: dict[str, Any] = {}
    for index, own in enumerate((config, *others)):
        cameras = {camera.airsim_name: camera_settings(camera) for camera in own.cameras.fitted().values()}
        if len(cameras) < len(own.cameras.active):
            raise UavnavError("two cameras have the same airsim_name")
        if (name := own.airsim.vehicle or DEFAULT_VEHICLE) in vehicles:
            raise UavnavError(f"two vehicles are named '{name}'; give each namespace its own airsim.vehicle")
        east = index * spacing_of([config, *others])
        vehicles[name] = {"VehicleType": "SimpleFlight", "X": 0, "Y": east, "Z": 0, "Yaw": 0, "Cameras": cameras}
    return {
        "SettingsVersion": 2.0,
        "SimMode": "Multirotor",
        "ClockSpeed": clock_speed,
        "MoveWorldOrigin": True,  # without it, Cosys-AirSim misplaces its detections; the others always do this
        "LocalHostIp": _listening_address(config.airsim.host),  # without it, AirSim listens on every interface
        "ApiServerPort": config.airsim.port,
        "Vehicles": vehicles,
    }


def _listening_address(host: str) -> str:
    """AirSim takes only a numeric one."""
    return host if re.fullmatch(r"[\d.]+", host) else "127.0.0.1"


class ServedCamera(NamedTuple):
    name: str
    values: dict[str, float]  # as our own settings name them; a built-in camera's pose is not among them
    for_depth: bool  # the settings say how it captures depth
    certain: bool  # no image is needed to know its size and pose
    problem: str  # why it cannot be flown with


class Served(NamedTuple):
    """A server's settings, as AirSim applies them to one vehicle."""

    vehicle: str
    cameras: list[ServedCamera]
    clock_speed: float
    moves_world_origin: bool
    with_depth: list[str]  # the names of all the vehicles that have a camera set up for depth


def read_settings(text: str, vehicle: str) -> Served:
    """With no `vehicle`, they are for AirSim's default one."""
    try:
        settings = json.loads(text.lstrip("\ufeff").strip() or "{}")
        vehicles = settings.get("Vehicles") or {}
        name, own = _vehicle(vehicles, vehicle)
        cameras = list(_cameras(own.get("Cameras") or {}, _depth_entry(settings.get("CameraDefaults", {}))))
        speed = min(max(float(settings.get("ClockSpeed", 1)), 0.05), 100.0)
        with_depth = [
            key for key, other in vehicles.items() if any(map(_depth_entry, (other.get("Cameras") or {}).values()))
        ]
        return Served(name, cameras, speed, bool(settings.get("MoveWorldOrigin")), with_depth)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise UavnavError(
            "AirSim's settings.json cannot be read; `uavnav airsim-settings` prints one that works"
        ) from None


def _vehicle(vehicles: dict[str, Any], name: str) -> tuple[str, dict[str, Any]]:
    if name and name not in vehicles:
        raise UavnavError(f"AirSim's settings.json has no vehicle '{name}'; it has: {', '.join(vehicles) or 'none'}")
    # AirSim's default is the last by name that is marked for the first-person view, or else the first by name.
    marked = [key for key, vehicle in vehicles.items() if vehicle.get("IsFpvVehicle")]
    name = name or max(marked, default=min(vehicles, default=DEFAULT_VEHICLE))
    kind = vehicles.get(name, {}).get("VehicleType", "")
    if kind.lower().startswith(("ardu", "physxcar")):
        raise UavnavError(f"AirSim cannot arm or move vehicle '{name}', whose VehicleType is {kind}; use SimpleFlight")
    return name, vehicles.get(name, {})


def _depth_entry(camera: dict[str, Any]) -> dict[str, Any] | None:
    """Capture settings are for one image type each."""
    entries = [entry for entry in camera.get("CaptureSettings", []) if entry.get("ImageType") == DEPTH_PLANAR]
    return entries[-1] if entries else None


def _cameras(listed: dict[str, Any], default: dict[str, Any] | None) -> Iterator[ServedCamera]:
    """Those that are listed, and the front one that every multirotor has."""
    unlisted: dict[str, Any] = {} if listed.keys() & set(_FRONT_CAMERA) else {_FRONT_CAMERA[0]: {}}
    for name, camera in (listed | unlisted).items():
        entry = _depth_entry(camera) or default  # a camera's own entry replaces the default one whole
        capture = _CAPTURE_DEFAULTS | (entry or {})
        values = {ours: float(capture[theirs]) for theirs, ours in _CAPTURE_KEYS.items()}
        missing = [key for key in _POSE_KEYS if key not in camera and name not in BUILT_IN_CAMERAS]
        if not missing and name not in BUILT_IN_CAMERAS:
            values |= {key.lower(): sign * float(camera[key]) + 0.0 for key, sign in _POSE_KEYS.items()}
        problems = (
            (missing, f"has no {', '.join(missing)}, which AirSim takes as NaN"),
            (camera.get("Gimbal", {}).get("Stabilization"), "has a Gimbal, but must tilt with the body"),
            (camera.get("External"), "is External, and not on the vehicle"),
            (values["height"] > values["width"], "is taller than it is wide, which AirSim projects differently"),
        )
        certain = "x" in values and (default is None or _depth_entry(camera) is not None)
        yield ServedCamera(
            name, values, entry is not None, certain, next((text for found, text in problems if found), "")
        )
