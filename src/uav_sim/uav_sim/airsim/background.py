"""The server on a thread of the caller's own process."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import NamedTuple

from uav_core.config import Config
from uav_sim.airsim.server import Server
from uav_sim.airsim.simulation import Quirks, Simulation
from uav_sim.missions import mission_of
from uav_sim.world import World


class Serving(NamedTuple):
    server: Server
    loop: asyncio.AbstractEventLoop  # touch the server only through this
    address: str


@contextlib.contextmanager
def serving(config: Config, world: World, quirks: Quirks | None = None, port: int = 0) -> Iterator[Serving]:
    """Serve the world's first mission on loopback."""
    server = Server(Simulation(config, world, mission_of(world, config, 0, 0), quirks or Quirks()))
    loop, ready = asyncio.new_event_loop(), Future[int]()
    task = loop.create_task(server.serve("127.0.0.1", port, ready.set_result))

    def run() -> None:
        try:
            loop.run_until_complete(task)
        except asyncio.CancelledError:
            loop.run_until_complete(asyncio.sleep(0.02))  # for the connections to close
        except Exception as error:
            ready.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield Serving(server, loop, f"127.0.0.1:{ready.result()}")
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()
        loop.close()
