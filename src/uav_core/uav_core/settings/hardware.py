"""Settings of the MAVROS adapter."""

from __future__ import annotations

from dataclasses import dataclass

from uav_core.settings.field import setting


@dataclass(frozen=True)
class Hardware:
    mavros: str = setting("mavros", "The namespace of the MAVROS topics")
