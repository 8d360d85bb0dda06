"""The error that users see."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class UavnavError(Exception):
    """A problem that the user can fix. Commands and nodes print it as one line, with no traceback."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UavnavError:
    """The error for a name that is not one of `known`, with the likeliest correction."""
    names = list(known)
    close = difflib.get_close_matches(name[:100], names, n=1)
    hint = f"; did you mean '{close[0]}'?" if close else ""
    if not close and len(names) <= 12:
        hint = f"; expected one of: {', '.join(names)}"
    return UavnavError(f"unknown {kind} {name[:100]!r}{hint}")
