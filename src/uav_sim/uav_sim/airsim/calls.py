"""How AirSim's calls are declared, and what all their handlers share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from airsim_bridge.protocol import DIALECTS
from uav_core.kernel import Function
from uav_sim.airsim.simulation import Simulation

# Arguments that the server deals with, and that a handler does not get. Not every dialect has the last three.
VEHICLE, EXTERNAL, BLUEPRINT, ANNOTATION = object(), object(), object(), object()


class Thrown(Exception):
    """What AirSim's C++ would throw."""


class Signature(NamedTuple):
    name: str
    arguments: tuple[Any, ...]
    result: Any  # a struct's name, a list of one, or None for a plain value
    modern: bool  # absent before AirSim 1.7


def call(name: str, *arguments: Any, result: Any = None, modern: bool = False) -> Callable[[Function], Function]:
    """Declare a method as the handler of a call. It may return a future, to answer later."""

    def declare(method: Function) -> Function:
        vars(method).setdefault("signatures", []).append(Signature(name, arguments, result, modern))
        return method

    return declare


class Calls:
    def __init__(self, simulation: Simulation) -> None:
        self.sim, self.vehicle = simulation, simulation.vehicle
        self.dialect = DIALECTS[simulation.quirks.dialect]
