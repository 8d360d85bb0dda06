"""Keeping DDS on loopback unless the user asks for more."""

from __future__ import annotations

import contextlib
import importlib.metadata
import os
import socket
from collections.abc import Mapping
from pathlib import Path

_RANGE, _HUMBLE_ONLY, _CYCLONE = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY", "CYCLONEDDS_URI"
_PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_PROFILE, _CYCLONE_PROFILE = (str(Path(__file__).with_name(name)) for name in ("loopback.xml", "cyclone_loopback.xml"))


def dds_environment(environment: Mapping[str, str], network: bool) -> dict[str, str]:
    """The variables to set before ROS starts.

    A ROS install's setup file sets the discovery range to SUBNET by itself, so that value is no request:
    `ros.network`, static peers, a discovery server or a DDS configuration of the user's own is.
    """
    if network:
        return {_RANGE: "SUBNET", _HUMBLE_ONLY: "0"} if _kept_local(environment) else {}
    rmw = environment.get("RMW_IMPLEMENTATION") or "fastrtps"
    own = (_CYCLONE,) if "cyclone" in rmw else ("ROS_DISCOVERY_SERVER", *_PROFILE_VARIABLES)
    if any(environment.get(name) not in (None, "", _PROFILE, _CYCLONE_PROFILE) for name in ("ROS_STATIC_PEERS", *own)):
        return {}
    # With LOCALHOST, these two would each add to our configuration, and Fast DDS would bind every interface.
    if "cyclone" in rmw:
        return {_RANGE: "SYSTEM_DEFAULT", _HUMBLE_ONLY: "0", _CYCLONE: _CYCLONE_PROFILE}
    if "fastrtps" in rmw:
        return {_RANGE: "SYSTEM_DEFAULT", _profile_variable(): _PROFILE}
    return {_RANGE: "LOCALHOST"}


def _kept_local(environment: Mapping[str, str]) -> bool:
    return environment.get(_RANGE) == "LOCALHOST" or environment.get(_HUMBLE_ONLY) == "1"


def _profile_variable() -> str:
    """Humble and Jazzy (rclpy 3 and 7) read only the old name, and Kilted warns of it."""
    return _PROFILE_VARIABLES[int(importlib.metadata.version("rclpy").partition(".")[0]) < 8]


def confine_cyclone() -> None:
    """Cyclone DDS listens on every interface whatever it is told. Call this once a node has opened its sockets."""
    for name in os.listdir("/proc/self/fd") if os.environ.get(_CYCLONE) == _CYCLONE_PROFILE else ():
        with contextlib.suppress(OSError), socket.fromfd(int(name), socket.AF_INET, socket.SOCK_DGRAM) as copy:
            datagram = copy.getsockopt(socket.SOL_SOCKET, socket.SO_TYPE) == socket.SOCK_DGRAM
            if datagram and copy.getsockname()[:1] == ("0.0.0.0",):
                copy.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
