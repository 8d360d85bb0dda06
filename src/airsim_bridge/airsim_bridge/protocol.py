"""AirSim's structs and dialects. In Python a struct is a dict, whichever way it travels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from airsim_bridge.wire import Double, ProtocolError

DEPTH_PLANAR = 1
Struct = dict[str, Any]


@dataclass(frozen=True)
class Dialect:
    name: str
    version: int = 1
    arrays: bool = False  # structs travel as arrays, and not as maps
    external: bool = True  # camera calls take an `external` argument
    annotations: bool = False  # detection calls end in the name of an annotation layer
    modern: bool = True  # as from 1.7: simListAssets, is_blueprint, and has_collided latched until read


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("airsim-1.6", modern=False),
        Dialect("airsim-1.8"),
        Dialect("colosseum", arrays=True),
        Dialect("cosys", version=4, external=False, annotations=True),
    )
}


def _all(kind: object, names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), kind)


# Each struct's fields in wire order, with a type or the name of another struct.
STRUCTS: dict[str, dict[str, Any]] = {
    "Vector2r": _all(float, "x_val y_val"),
    "Vector3r": _all(float, "x_val y_val z_val"),
    "Quaternionr": _all(float, "w_val x_val y_val z_val"),
    "Pose": {"position": "Vector3r", "orientation": "Quaternionr"},
    "YawMode": {"is_rate": bool, "yaw_or_rate": float},
    "GeoPoint": {"latitude": Double, "longitude": Double, "altitude": float},
    "KinematicsState": {
        "position": "Vector3r",
        "orientation": "Quaternionr",
        **_all("Vector3r", "linear_velocity angular_velocity linear_acceleration angular_acceleration"),
    },
    "CollisionInfo": {
        **{"has_collided": bool, "penetration_depth": float, "time_stamp": int},
        **_all("Vector3r", "normal impact_point position"),
        **{"object_name": str, "object_id": int},
    },
    "RCData": {
        "timestamp": int,
        **_all(float, "pitch roll throttle yaw left_z right_z"),
        **{"switches": int, "vendor_id": str, "is_initialized": bool, "is_valid": bool},
    },
    "MultirotorState": {
        **{"collision": "CollisionInfo", "kinematics_estimated": "KinematicsState", "gps_location": "GeoPoint"},
        **{"timestamp": int, "landed_state": int, "rc_data": "RCData"},
    },
    "ImageRequest": {"camera_name": str, "image_type": int, "pixels_as_float": bool, "compress": bool},
    "ImageResponse": {
        **{"image_data_uint8": bytes, "image_data_float": list, "camera_position": "Vector3r"},
        **{"camera_name": str, "camera_orientation": "Quaternionr", "time_stamp": int, "message": str},
        **{"pixels_as_float": bool, "compress": bool, "width": int, "height": int, "image_type": int},
    },
    "ProjectionMatrix": {"matrix": list},
    "CameraInfo": {"pose": "Pose", "fov": float, "proj_mat": "ProjectionMatrix"},
    "Box2D": _all("Vector2r", "min max"),
    "Box3D": _all("Vector3r", "min max"),
    "DetectionInfo": {
        "name": str,
        "geo_point": "GeoPoint",
        "box2D": "Box2D",
        "box3D": "Box3D",
        "relative_pose": "Pose",
    },
}
_APPENDED: dict[tuple[str, str], dict[str, Any]] = {
    ("colosseum", "MultirotorState"): {"ready": bool, "ready_message": str, "can_arm": bool},
    ("cosys", "ImageRequest"): {"annotation_name": str},
    ("cosys", "ImageResponse"): {"annotation_name": str},
}
_ACCEPTED: dict[type, tuple[type, ...]] = {
    float: (int, float), Double: (int, float), str: (str, bytes), bytes: (bytes, str, list), list: (list, np.ndarray)
}  # fmt: skip


def encode(kind: Any, value: Any, dialect: Dialect) -> Any:
    """A value as it travels. `[kind]` is a list of them, and a field that is left out gets its zero."""
    if isinstance(kind, list):
        return [encode(kind[0], item, dialect) for item in value]
    if not isinstance(kind, str):
        return kind() if value is None else value if kind is list else kind(value)
    fields = STRUCTS[kind] | _APPENDED.get((dialect.name, kind), {})
    members = {name: encode(member, (value or {}).get(name), dialect) for name, member in fields.items()}
    return list(members.values()) if dialect.arrays else members


def decode(kind: Any, value: Any, dialect: Dialect) -> Any:
    """The inverse of `encode`, as strict as rpclib: unknown keys pass, missing ones are zero, types must fit."""
    if isinstance(kind, list):
        return [decode(kind[0], item, dialect) for item in decode(list, value, dialect)]
    if isinstance(kind, str):
        if not isinstance(value, list if dialect.arrays else dict):
            raise ProtocolError(f"a {kind} came as {type(value).__name__}")
        given = dict(zip(STRUCTS[kind], value)) if isinstance(value, list) else value
        return {
            name: decode(member, given[name] if name in given else encode(member, None, dialect), dialect)
            for name, member in STRUCTS[kind].items()
        }
    if type(value) not in (kind, *_ACCEPTED.get(kind, ())):
        raise ProtocolError(f"expected {kind.__name__}, got {type(value).__name__}")
    return value.decode(errors="replace") if kind is str and isinstance(value, bytes) else value
