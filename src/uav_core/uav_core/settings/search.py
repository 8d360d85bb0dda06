"""Settings of the area search."""

from __future__ import annotations

from dataclasses import dataclass

from uav_core.settings.field import setting


@dataclass(frozen=True)
class Search:
    enabled: bool = setting(False, "Search the area for a target, in place of flying to a known goal")
