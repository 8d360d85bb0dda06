"""Settings of the AirSim bridge."""

from __future__ import annotations

from dataclasses import dataclass

from uav_core.settings.setting import setting


@dataclass(frozen=True)
class Airsim:
    host: str = setting("127.0.0.1", "Address of the AirSim server")
    port: int = setting(41451, "Its port", 1, 65535)
    vehicle: str = setting("", "The name of the vehicle in settings.json; empty for the default one")
    lockstep: bool = setting(False, "Step the built-in simulator, or Gazebo, on each command, in place of real time")
    connect_timeout: float = setting(8.0, "How long to keep trying for a server at the start (s)", 0, 3600)
