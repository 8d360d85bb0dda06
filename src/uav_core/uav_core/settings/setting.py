"""How one setting is declared and read."""

from __future__ import annotations

import dataclasses
import math
import re
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from uav_core import documents

Value = TypeVar("Value")


@dataclass(frozen=True)
class Setting:
    kind: type  # bool, int, float, str, or tuple: of names if there are choices, and otherwise of numbers
    description: str
    low: float
    high: float
    choices: tuple[str, ...]
    live: bool  # may change in flight

    def read(self, value: object) -> Any:
        """Check a value from a file, a command line or ROS, and give it the setting's type."""
        if self.kind is tuple:
            items = re.findall(r"[^\s,\[\]'\"]+", value) if isinstance(value, str) else documents.sequence(value)
            return tuple(self._read_one(str if self.choices else float, item) for item in items)
        return self._read_one(self.kind, value)

    def _read_one(self, kind: type, value: object) -> Any:
        if kind is bool:
            return documents.flag(value)
        if kind is str:
            return documents.choice(value, self.choices) if self.choices else documents.text(value)
        return (documents.integer if kind is int else documents.number)(value, self.low, self.high)


def setting(
    default: Value,
    description: str,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    choices: tuple[str, ...] = (),
    live: bool = False,
) -> Value:
    """A dataclass field that is also a ROS parameter. Its type is the default's."""
    metadata = {"setting": Setting(type(default), description, low, high, choices, live)}
    return cast(Value, dataclasses.field(default=default, metadata=metadata))
