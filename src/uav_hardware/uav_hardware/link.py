"""MAVLink messages over UDP, TCP or a serial port.

This uses pymavlink's codec alone. Its `mavutil` prints to stdout, spins on a closed TCP link, shares a UDP port with
any other listener, and runs a program that an address happens to name.
"""

from __future__ import annotations

import contextlib
import os
import re
import select
import socket
import time
from typing import Any, NamedTuple

import serial
from pymavlink.dialects.v20 import common as mavlink

from uav_core.errors import UavnavError

_BAUD = 921_600
_RETRY = 0.2  # s between attempts to open the link


class Address(NamedTuple):
    kind: str  # udp, which listens; udpout; tcp; or serial
    place: str  # a host, or a device
    number: int  # a port, or a baud rate


def parse_address(text: str) -> Address:
    text = text.strip()
    if found := re.fullmatch(r"(udp|udpin|udpout|tcp):(?://)?([\w.-]+):(\d{1,5})", text, re.IGNORECASE):
        if 0 < int(found[3]) < 65536:
            return Address(found[1].lower().removesuffix("in"), found[2], int(found[3]))
    elif found := re.fullmatch(r"(?:serial:(?://)?)?(/.+?)(?:[:,](\d{3,7}))?", text):
        return Address("serial", found[1], int(found[2] or _BAUD))
    raise UavnavError(
        f"{text!r} is no MAVLink address; write udp:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or /dev/NAME[:BAUD]"
    )


class Link:
    """It opens itself again whenever it breaks. `mav` sends; `error` says why the link is not open."""

    def __init__(self, address: str) -> None:
        self._address, self.error = parse_address(address), ""
        self._port: Any = None
        self._peer: tuple[str, int] | None = None
        self.mav = mavlink.MAVLink(self, 1, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
        self.mav.robust_parsing = True

    def _open(self) -> Any:
        kind, place, number = self._address
        if kind == "serial":
            return serial.Serial(place, number, exclusive=True)
        with contextlib.ExitStack() as unless_opened:
            port = unless_opened.enter_context(
                socket.socket(type=socket.SOCK_STREAM if kind == "tcp" else socket.SOCK_DGRAM)
            )
            port.settimeout(1)
            port.bind((place, number)) if kind == "udp" else port.connect((place, number))
            if kind == "tcp":
                port.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            unless_opened.pop_all()
        return port

    def receive(self, patience: float) -> list[Any]:
        """The messages that have come, or that come first within `patience` seconds."""
        try:
            self._port, self.error = self._port or self._open(), ""
            if not select.select([self._port], [], [], patience)[0]:
                return []
            return self.mav.parse_buffer(self._read()) or []
        except (OSError, ValueError) as error:
            self.error = getattr(error, "strerror", None) or str(error)
            self.close()
            time.sleep(_RETRY)
            return []

    def _read(self) -> bytes:
        if self._address.kind == "udp":
            data, self._peer = self._port.recvfrom(65535)
        elif not (data := os.read(self._port.fileno(), 65535)):
            raise OSError("the other end closed the link")
        return data

    def write(self, data: bytes) -> None:
        """What cannot be sent at once is dropped, as a radio would drop it."""
        with contextlib.suppress(OSError, AttributeError):  # the port may be closed meanwhile
            if self._address.kind != "udp":
                os.write(self._port.fileno(), data)
            elif self._peer:
                self._port.sendto(data, self._peer)

    def close(self) -> None:
        port, self._port = self._port, None
        if port:
            port.close()
