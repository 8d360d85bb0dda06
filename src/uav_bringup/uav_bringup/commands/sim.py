"""`uavnav sim` and `uavnav airsim-settings`."""

from __future__ import annotations

import asyncio
import contextlib
import json
from argparse import Namespace

from airsim_bridge.settings import make_settings
from uav_bringup.commands.options import config_of
from uav_core.config import SETTINGS, Config
from uav_core.documents import located, number
from uav_core.parameter_files import namespaces_of, read_blocks
from uav_core.processes import ignore_interrupts


def airsim_settings(args: Namespace) -> None:
    print(json.dumps(make_settings(*_fleet(args)), indent=2))


def _fleet(args: Namespace, flags: dict[str, object] | None = None) -> list[Config]:
    """A vehicle is named by `airsim.vehicle` in its namespace's block, or else after the namespace."""
    names = args.vehicles or []
    if args.config and not names and not args.namespace:
        with located(f"configuration {args.config}"):
            names = namespaces_of(read_blocks(args.config, SETTINGS))
    configs = []
    for name in names:
        config = config_of(Namespace(**vars(args) | {"namespace": name}), flags)
        configs.append(config.changed({"airsim.vehicle": config.airsim.vehicle or name.strip("/").replace("/", "_")}))
    return configs or [config_of(args, flags)]


def serve(args: Namespace) -> None:
    from uav_sim.airsim.server import Server
    from uav_sim.airsim.simulation import Quirks, simulate_fleet
    from uav_sim.catalogue import load_world
    from uav_sim.missions import mission_of

    fleet = _fleet(args, {"airsim.port": args.port or None, "airsim.lockstep": args.lockstep or None})
    config, quirks = fleet[0], {}
    for name, low, high in (("clock_speed", 0.05, 20), ("render_rate", 0, 1000), ("empty_images", 0, 1)):
        with located("--" + name.replace("_", "-")):
            quirks[name] = number(getattr(args, name), low, high)
    world = load_world(args.world or "paper", args.seed)
    simulations = simulate_fleet(
        fleet,
        world,
        mission_of(world, config, args.mission, args.seed),
        Quirks(args.dialect, seed=args.seed, **quirks),
    )

    def announce(port: int) -> None:
        text = f"serving {world.name} as {args.dialect} on {args.host}:{port}"
        print(json.dumps({"host": args.host, "port": port, "world": world.name}) if args.json else text, flush=True)

    with contextlib.suppress(KeyboardInterrupt):  # the way that a server is meant to end
        asyncio.run(Server(*simulations).serve(args.host, 0 if args.port == 0 else config.airsim.port, announce))
    ignore_interrupts()
