"""AirSim's settings.json: writing it for our cameras, and checking a server's against them."""

from __future__ import annotations

import json
import re
from typing import Any

from airsim_bridge.protocol import DEPTH_PLANAR
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.settings.cameras import Camera

DEFAULT_VEHICLE = "Drone1"
_TOLERANCE = 0.011  # m or degrees
_CAPTURE_DEFAULTS = {"Width": 256, "Height": 144, "FOV_Degrees": 90}


def camera_settings(camera: Camera) -> dict[str, Any]:
    """All six pose keys, since AirSim takes a missing one as NaN. Its y, z, pitch and yaw oppose ours."""
    pose = {
        "X": camera.x,
        "Y": -camera.y,
        "Z": -camera.z,
        "Roll": camera.roll,
        "Pitch": -camera.pitch,
        "Yaw": -camera.yaw,
    }
    capture = {"ImageType": DEPTH_PLANAR, "Width": camera.width, "Height": camera.height, "FOV_Degrees": camera.fov}
    return {**{key: value + 0.0 for key, value in pose.items()}, "CaptureSettings": [capture]}


def make_settings(config: Config, clock_speed: float = 1) -> dict[str, Any]:
    cameras = {camera.airsim_name: camera_settings(camera) for camera in config.cameras.fitted().values()}
    if len(cameras) < len(config.cameras.active):
        raise UavnavError("two cameras have the same airsim_name")
    vehicle = {"VehicleType": "SimpleFlight", "X": 0, "Y": 0, "Z": 0, "Yaw": 0, "Cameras": cameras}
    return {
        "SettingsVersion": 2.0,
        "SimMode": "Multirotor",
        "ClockSpeed": clock_speed,
        "MoveWorldOrigin": True,  # without it, Cosys-AirSim misplaces its detections; the others always do this
        "LocalHostIp": _listening_address(config.airsim.host),  # without it, AirSim listens on every interface
        "ApiServerPort": config.airsim.port,
        "Vehicles": {config.airsim.vehicle or DEFAULT_VEHICLE: vehicle},
    }


def _listening_address(host: str) -> str:
    """AirSim takes only a numeric one."""
    return host if re.fullmatch(r"[\d.]+", host) else "127.0.0.1"


def moves_world_origin(text: str) -> bool:
    """Of settings that have passed `check_settings`."""
    return bool(_parsed(text).get("MoveWorldOrigin"))


def _parsed(text: str) -> Any:
    return json.loads(text.lstrip("\ufeff"))


def check_settings(config: Config, text: str) -> float:
    """Refuse a server whose cameras are not the configured ones; return its ClockSpeed.

    This goes by the settings alone, because asking AirSim about a camera that it lacks crashes Unreal.
    """
    try:
        settings = _parsed(text)
        _check_vehicle(config, settings)
        return min(max(float(settings.get("ClockSpeed", 1)), 0.05), 100.0)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise UavnavError(
            "AirSim's settings.json cannot be read; `uavnav airsim-settings` prints one that works"
        ) from None


def _check_vehicle(config: Config, settings: dict[str, Any]) -> None:
    vehicles, name = settings.get("Vehicles") or {}, config.airsim.vehicle
    if name and name not in vehicles:
        raise UavnavError(f"AirSim's settings.json has no vehicle '{name}'; it has: {', '.join(vehicles) or 'none'}")
    # AirSim's default is the last by name that is marked for the first-person view, or else the first by name.
    marked = [key for key, vehicle in vehicles.items() if vehicle.get("IsFpvVehicle")]
    name = name or max(marked, default=min(vehicles, default=DEFAULT_VEHICLE))
    kind = vehicles.get(name, {}).get("VehicleType", "")
    if kind.lower().startswith(("ardu", "physxcar")):
        raise UavnavError(f"AirSim cannot arm or move vehicle '{name}', whose VehicleType is {kind}; use SimpleFlight")
    defaults = _depth_capture(settings.get("CameraDefaults", {}), _CAPTURE_DEFAULTS)
    for camera in config.cameras.fitted().values():
        wanted = camera_settings(camera)
        problem = _difference(wanted, vehicles.get(name, {}).get("Cameras", {}).get(camera.airsim_name), defaults)
        if problem:
            raise UavnavError(
                f"AirSim's camera '{camera.airsim_name}' {problem}. In settings.json, under Vehicles.{name}.Cameras, "
                f'put "{camera.airsim_name}": {json.dumps(wanted)} (`uavnav airsim-settings` prints the whole file)'
            )


def _depth_capture(camera: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Capture settings are for one image type each, and a camera's own entry replaces the default one whole."""
    own = [entry for entry in camera.get("CaptureSettings", []) if entry.get("ImageType") == DEPTH_PLANAR]
    return _CAPTURE_DEFAULTS | own[-1] if own else defaults


def _difference(wanted: dict[str, Any], given: dict[str, Any] | None, defaults: dict[str, Any]) -> str:
    if given is None:
        return "is missing"
    if given.get("Gimbal", {}).get("Stabilization", 0):
        return "has a Gimbal, but must tilt with the body"
    have, want = given | _depth_capture(given, defaults), wanted | _depth_capture(wanted, {})
    for key in ("X", "Y", "Z", "Roll", "Pitch", "Yaw", *_CAPTURE_DEFAULTS):
        if key not in have:
            return f"has no {key}"
        if not abs(have[key] - want[key]) < _TOLERANCE:
            return f"has {key} {have[key]:g}{' for ImageType 1' * (key in _CAPTURE_DEFAULTS)}, not {want[key]:g}"
    if have["Height"] > have["Width"]:
        return "is taller than it is wide, which AirSim projects differently; roll it by 90° instead"
    return ""
