"""Settings of the Gazebo bridge."""

from __future__ import annotations

from dataclasses import dataclass

from uav_core.settings.setting import setting


@dataclass(frozen=True)
class Gazebo:
    prefix: str = setting("", "The folder that holds Gazebo's bin/gz; empty for `make gazebo`'s, or the one on PATH")
    window: bool = setting(False, "Open Gazebo's window")
