"""`uavnav sim` and `uavnav airsim-settings`."""

from __future__ import annotations

import asyncio
import contextlib
import json
from argparse import Namespace

from airsim_bridge.settings import make_settings
from uav_bringup.commands.options import config_of
from uav_core.documents import located, number
from uav_core.processes import ignore_interrupts


def airsim_settings(args: Namespace) -> None:
    print(json.dumps(make_settings(config_of(args)), indent=2))


def serve(args: Namespace) -> None:
    from uav_sim.airsim.server import Server
    from uav_sim.airsim.simulation import Quirks, Simulation
    from uav_sim.catalogue import load_world
    from uav_sim.missions import mission_of

    config = config_of(args, {"airsim.port": args.port or None, "airsim.lockstep": args.lockstep or None})
    quirks = {}
    for name, low, high in (("clock_speed", 0.05, 20), ("render_rate", 0, 1000), ("empty_images", 0, 1)):
        with located("--" + name.replace("_", "-")):
            quirks[name] = number(getattr(args, name), low, high)
    world = load_world(args.world or "paper", args.seed)
    simulation = Simulation(
        config,
        world,
        mission_of(world, config, args.mission, args.seed),
        Quirks(args.dialect, seed=args.seed, **quirks),
    )

    def announce(port: int) -> None:
        text = f"serving {world.name} as {args.dialect} on {args.host}:{port}"
        print(json.dumps({"host": args.host, "port": port, "world": world.name}) if args.json else text, flush=True)

    with contextlib.suppress(KeyboardInterrupt):  # the way that a server is meant to end
        asyncio.run(Server(simulation).serve(args.host, 0 if args.port == 0 else config.airsim.port, announce))
    ignore_interrupts()
