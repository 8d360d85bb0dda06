"""Settings of the back ends for real autopilots."""

from __future__ import annotations

from dataclasses import dataclass

from uav_core.settings.setting import setting


@dataclass(frozen=True)
class Hardware:
    mavlink: str = setting("", "udp:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or DEVICE[:BAUD]; empty for MAVROS")
    mavros: str = setting("mavros", "The namespace of MAVROS's topics")
    takeoff: bool = setting(False, "Over MAVLink: change mode, arm and take off, as soon as the stack is ready")
    origin: str = setting(
        "autopilot",
        "Of odom: the autopilot's local one, or where the vehicle is first seen",
        choices=("autopilot", "start"),
    )
    allow_return: bool = setting(
        False, "Fly although a lost radio, a low battery or the autopilot's fence would make it return blind"
    )
    connect_timeout: float = setting(10.0, "How long to wait for a MAVLink heartbeat at the start (s)", 1, 3600)
    altitude_band: float = setting(
        1.0, "Handed over further than this from vehicle.altitude, it slopes to that on its way to a goal (m)", 0.2, 10
    )
