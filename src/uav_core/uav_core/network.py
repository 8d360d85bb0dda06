"""Keeping DDS on loopback unless the user asks for more."""

from __future__ import annotations

import importlib.metadata
from collections.abc import Mapping
from pathlib import Path

_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_PROFILE = str(Path(__file__).with_name("loopback.xml"))


def dds_environment(environment: Mapping[str, str], network: bool) -> dict[str, str]:
    """The variables to set before ROS starts.

    A ROS install's setup file sets the discovery range to SUBNET by itself, so that value is no request:
    `ros.network`, static peers, a discovery server or a Fast DDS profile of the user's own is.
    """
    asked = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", *_PROFILE_VARIABLES)
    if network or any(environment.get(name) not in (None, "", _PROFILE) for name in asked):
        return {}
    if "fastrtps" not in environment.get("RMW_IMPLEMENTATION", "fastrtps"):
        return {_RANGE: "LOCALHOST"}
    # With LOCALHOST, rmw_fastrtps would add a transport of its own, bound to every interface.
    return {_RANGE: "SYSTEM_DEFAULT", _profile_variable(): _PROFILE}


def _profile_variable() -> str:
    """Jazzy (rclpy 7) reads only the old name, and Kilted warns of it."""
    return _PROFILE_VARIABLES[int(importlib.metadata.version("rclpy").partition(".")[0]) < 8]
