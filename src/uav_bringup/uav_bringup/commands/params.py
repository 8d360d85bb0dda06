"""`uavnav params`."""

from __future__ import annotations

import json
import math
from argparse import Namespace
from typing import Any

from uav_bringup.commands.options import config_of
from uav_core.config import SETTINGS
from uav_core.settings.derived import DERIVED


def params(args: Namespace) -> dict[str, Any]:
    values = config_of(args).values()
    if args.json:
        return values
    lines, section = ["/**:", "  ros__parameters:"], [""]
    for name, value in values.items():
        *path, key = name.split(".")
        lines += [
            f"{'  ' * (depth + 2)}{part}:"
            for depth, part in enumerate(path)
            if section[: depth + 1] != path[: depth + 1]
        ]
        section, setting = path, SETTINGS[name]
        limits = f"{setting.low:g} to {setting.high:g}" if math.isfinite(setting.low) else ", ".join(setting.choices)
        remarks = ("may change in flight" * setting.live, "follows the vehicle if left out" * (name in DERIVED))
        notes = "; ".join(filter(None, (setting.description, limits, *remarks)))
        # ROS cannot tell the type of an empty list, so it refuses a file that has one.
        lines.append(f"{'  ' * (len(path) + 2)}{'# ' * (value == ())}{key}: {json.dumps(value)}  # {notes}")
    return {"text": "\n".join(lines)}
