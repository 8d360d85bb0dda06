"""Settings of the MAVROS adapter."""

from __future__ import annotations

from dataclasses import dataclass

from uav_core.settings.setting import setting


@dataclass(frozen=True)
class Hardware:
    mavros: str = setting("mavros", "The namespace of MAVROS's topics")
    altitude_band: float = setting(1.0, "Further than this from its height, it only climbs or sinks (m)", 0.2, 10)
