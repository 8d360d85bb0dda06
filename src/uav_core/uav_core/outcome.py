"""How a flight ends."""

from __future__ import annotations

FLYING, REACHED, COLLISION, OUT_OF_BOUNDS, TIMEOUT, UNREACHABLE, NOT_FOUND = range(7)
OUTCOMES = ("flying", "reached", "collision", "out_of_bounds", "timeout", "unreachable", "not_found")
