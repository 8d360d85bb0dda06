"""AirSim's msgpack-rpc server, with rpclib's error messages."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import math
from collections.abc import Callable
from typing import Any

from airsim_bridge.protocol import DIALECTS, decode, encode
from airsim_bridge.wire import ProtocolError, Splitter, pack, unpack
from uav_core.errors import UavnavError
from uav_sim.airsim.calls import ANNOTATION, BLUEPRINT, EXTERNAL, VEHICLE, Signature, Thrown
from uav_sim.airsim.moves import MoveCalls
from uav_sim.airsim.readings import ReadingCalls
from uav_sim.airsim.simulation import Simulation
from uav_sim.airsim.staging import StagingCalls

REQUEST_LIMIT = 100_000  # bytes
MAX_CONNECTIONS, MAX_PENDING = 64, 64  # in all, and unanswered calls on each
_TICK = 0.01  # s


class _Refused(Exception):
    """An error reply, in rpclib's own words."""


def _handlers_of(simulation: Simulation) -> dict[str, tuple[Signature, Callable[..., Any]]]:
    return {
        signature.name: (signature, method)
        for group in (MoveCalls, ReadingCalls, StagingCalls)
        for _, method in inspect.getmembers(group(simulation), inspect.ismethod)
        for signature in getattr(method, "signatures", ())
        if DIALECTS[simulation.quirks.dialect].modern or not signature.modern
    }


class Server:
    def __init__(self, *simulations: Simulation) -> None:
        """One for each vehicle. As in AirSim, the default one is the first by name."""
        self._simulations = sorted(simulations, key=lambda simulation: simulation.vehicle_name)
        self.sim = self._simulations[0]
        self.dialect = DIALECTS[self.sim.quirks.dialect]
        self._by_vehicle = {simulation.vehicle_name: _handlers_of(simulation) for simulation in self._simulations}
        self._handlers = self._by_vehicle[self.sim.vehicle_name]
        self.connections: set[asyncio.StreamWriter] = set()

    async def serve(self, host: str, port: int, on_ready: Callable[[int], None]) -> None:
        """Run until cancelled. `on_ready` gets the port, which matters when 0 asked for any free one."""
        try:
            listener = await asyncio.start_server(self._converse, host, port)
        except OSError as error:
            raise UavnavError(f"cannot listen on {host}:{port}: {str(error.strerror).rpartition(': ')[2]}") from None
        on_ready(listener.sockets[0].getsockname()[1])
        try:
            while True:
                self._catch_up()
                await asyncio.sleep(_TICK)
        finally:
            listener.close()
            self.hang_up()

    def _catch_up(self) -> None:
        for simulation in self._simulations:
            simulation.catch_up()

    def hang_up(self) -> None:
        for writer in self.connections:
            writer.transport.abort()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        splitter, pending = Splitter(REQUEST_LIMIT), set[asyncio.Future[Any]]()
        self.connections.add(writer)
        with contextlib.suppress(ProtocolError, OSError, asyncio.CancelledError):
            while len(self.connections) <= MAX_CONNECTIONS and (data := await reader.read(1 << 14)):
                for message in splitter.feed(data):
                    self._answer(unpack(message), writer, pending)
                    await writer.drain()  # a client that does not read must not fill our memory
        self.connections.discard(writer)
        writer.close()

    def _answer(self, request: list[Any], writer: asyncio.StreamWriter, pending: set[asyncio.Future[Any]]) -> None:
        if [type(part) for part in request] != [int, int, str, list] or request[0] != 0 or len(pending) > MAX_PENDING:
            raise ProtocolError("not a msgpack-rpc request")
        _, ticket, name, arguments = request

        def reply(error: str | None, result: Any) -> None:
            kind = None if error else self._handlers[name][0].result
            if not writer.is_closing():
                writer.write(pack([1, ticket, error, encode(kind, result, self.dialect) if kind else result]))

        def reply_later(future: asyncio.Future[Any]) -> None:
            pending.discard(future)
            if not future.cancelled():
                reply(None, future.result())

        try:
            result = self._dispatch(name, arguments)
        except _Refused as error:
            reply(str(error), None)
            return
        if isinstance(result, asyncio.Future):
            pending.add(result)
            result.add_done_callback(reply_later)
        else:
            reply(None, result)

    def _dispatch(self, name: str, arguments: list[Any]) -> Any:
        count = len(arguments)
        if name not in self._handlers:
            raise _Refused(f"rpclib: server could not find function '{name}' with argument count {count}.")
        signature = self._handlers[name][0]
        absent = [EXTERNAL] * (not self.dialect.external) + [BLUEPRINT] * (not self.dialect.modern)
        absent += [ANNOTATION] * (not self.dialect.annotations)
        kinds = [kind for kind in signature.arguments if kind not in absent]
        if count != len(kinds):  # rpclib has the two numbers the wrong way round
            raise _Refused(
                f"rpclib: client error C0002: Function '{name}' was called with an invalid number of arguments. "
                f"Expected: {count}, got: {len(kinds)}"
            )
        self._catch_up()
        try:
            own = self._own_arguments(kinds, arguments)
            vehicles = [self._vehicle(arguments[kinds.index(VEHICLE)])] if VEHICLE in kinds else self._by_vehicle
            results = [self._by_vehicle[vehicle][name][1](*own) for vehicle in vehicles]
            return results[0]
        except (Thrown, ProtocolError) as error:
            cause = error if isinstance(error, Thrown) else "std::bad_cast"
            raise _Refused(
                f"rpclib: function '{name}' (called with {count} arg(s)) threw an exception. "
                f"The exception contained this information: {cause}."
            ) from None

    def _vehicle(self, name: str) -> str:
        if name and name not in self._by_vehicle:
            raise Thrown(
                f"Vehicle API for '{name}' is not available. This could either because this is "
                "simulation-only API or this vehicle does not exist"
            )
        return name or self.sim.vehicle_name

    def _own_arguments(self, kinds: list[Any], arguments: list[Any]) -> list[Any]:
        own = []
        for kind, argument in zip(kinds, arguments):
            if kind in (VEHICLE, EXTERNAL, BLUEPRINT, ANNOTATION):
                decode(str if kind in (VEHICLE, ANNOTATION) else bool, argument, self.dialect)
            else:
                own.append(decode(kind, argument, self.dialect))
                if not _finite(own[-1]):
                    raise Thrown("a number is not finite")
        return own


def _finite(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_finite, value.values()))
    return not isinstance(value, float) or math.isfinite(value)
