"""How a flight ends."""

from __future__ import annotations

from typing import Any

FLYING, REACHED, COLLISION, OUT_OF_BOUNDS, TIMEOUT, UNREACHABLE, NOT_FOUND, STUCK, ABORTED = range(9)
CANCELLED, NO_LANDING_SITE = range(9, 11)
OUTCOMES = (
    "flying",
    "reached",
    "collision",
    "out_of_bounds",
    "timeout",
    "unreachable",
    "not_found",
    "stuck",
    "aborted",
    "cancelled",
    "no_landing_site",
)  # those after timeout are the pilot giving up


def ended(outcomes: Any) -> tuple[Any, Any]:
    """Gymnasium's `terminated` and `truncated`. Giving up truncates too: it is not the policy's doing."""
    truncated = outcomes >= TIMEOUT
    return (outcomes != FLYING) ^ truncated, truncated
