"""One msgpack-rpc connection. A connection belongs to one thread."""

from __future__ import annotations

import select
import socket
import time
from typing import Any

from airsim_bridge.wire import ProtocolError, Splitter, pack, unpack
from uav_core.errors import UavnavError

REPLY_LIMIT = 4_000_000  # bytes, besides those of the images that were asked for
TIMEOUT = 5.0  # s


class LinkError(UavnavError):
    """The server cannot be reached, or has stopped answering."""


class RemoteError(UavnavError):
    """The server answered a call with an error."""


class Connection:
    def __init__(self, host: str, port: int) -> None:
        try:
            self._socket = socket.create_connection((host, port), TIMEOUT)
        except (OSError, UnicodeError) as error:
            raise LinkError(_cause(error)) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.splitter = Splitter(REPLY_LIMIT)
        self._count = 0
        self._replies: dict[int, list[Any] | None] = {}  # only for the calls whose reply is wanted

    def call(self, method: str, *arguments: Any, timeout: float = TIMEOUT) -> Any:
        ticket, deadline = self.begin(method, *arguments), time.monotonic() + timeout
        while not self.finished(ticket, deadline - time.monotonic()):
            if time.monotonic() > deadline:
                raise LinkError(f"no answer to {method} within {timeout:g} s")
        return self.result(ticket)

    def begin(self, method: str, *arguments: Any) -> int:
        """Send a call, and return the ticket for `finished` and `result`. Replies come in any order."""
        self.tell(method, *arguments)
        self._replies[self._count] = None
        return self._count

    def tell(self, method: str, *arguments: Any) -> None:
        """Send a call whose reply will be thrown away."""
        self._count = (self._count + 1) % 2**32
        try:
            self._socket.sendall(pack([0, self._count, method, arguments]))
        except OSError as error:
            raise LinkError(_cause(error)) from None

    def finished(self, ticket: int, wait: float = 0.0) -> bool:
        if self._replies[ticket] is None and select.select([self._socket], [], [], max(wait, 0))[0]:
            self._receive()
        return self._replies[ticket] is not None

    def result(self, ticket: int) -> Any:
        error, result = self._replies.pop(ticket) or (None, None)
        if error is not None:
            raise RemoteError("AirSim answered: " + " ".join(str(error)[:500].split()))
        return result

    def _receive(self) -> None:
        try:
            data = self._socket.recv(1 << 18)
        except OSError as error:
            raise LinkError(_cause(error)) from None
        if not data:
            raise LinkError("the server closed the connection")
        for reply in map(unpack, self.splitter.feed(data)):
            if len(reply) != 4 or type(reply[0]) is not int or reply[0] != 1 or type(reply[1]) is not int:
                raise ProtocolError("a message is not a msgpack-rpc reply")
            if reply[1] in self._replies:
                self._replies[reply[1]] = reply[2:]

    def close(self) -> None:
        self._socket.close()


def _cause(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()
