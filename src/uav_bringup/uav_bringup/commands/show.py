"""`uavnav show`."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import Any

import numpy as np

from uav_bringup.commands.options import config_of
from uav_core.errors import UavnavError
from uav_core.files import new_picture
from uav_sim.catalogue import load_world
from uav_sim.drawing import oblique_view, relief
from uav_sim.missions import missions_for, points_of
from uav_viz.picture import save_world_picture


def show(args: Namespace) -> dict[str, Any]:
    config, world = config_of(args), load_world(args.world or "paper", args.seed)
    path, missions = new_picture(args.out, "world"), world.missions[: args.missions]
    if not len(world.missions):
        try:
            missions = missions_for(world, config, args.missions, args.seed)
        except UavnavError as error:  # the picture is the way to see what is wrong
            print(f"no missions are drawn: {error}", file=sys.stderr)
    heights = relief(world)
    view = oblique_view(world, float(np.nanmedian(heights)) if np.isfinite(heights).any() else 0.0)
    ends = np.stack((points_of(missions["start"]), points_of(missions["goal"])), axis=1)
    save_world_picture(path, f"{world.name}, with {len(ends)} missions", heights, world.bounds, view, ends)
    return {
        "picture": str(path),
        "bounds": [round(value, 3) for value in world.bounds.as_written()],
        "shapes": len(world.obstacles),
        "triangles_and_cells": len(world.surfaces.solids),
        "missions": len(ends),
    }
