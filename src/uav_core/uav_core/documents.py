"""Reading YAML as people write it, within limits.

Scalars stay text until a field asks for a number or a flag. So `3`, `3.0`, `"3"` and `1e-4` are all
numbers, and YAML 1.1's surprises (`010` as 8, `no` as false in a name) cannot arise.
"""

from __future__ import annotations

import math
import re
import reprlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from uav_core.errors import UavnavError, unknown

MAX_BYTES = 16_000_000
MAX_VALUES = 1_500_000  # with every alias counted at its full size
MAX_DEPTH = 16
_NULLS = ("", "~", "null")
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of the message of any error raised inside."""
    try:
        yield
    except UavnavError as error:
        raise UavnavError(f"{place}: {error}") from None


def read_yaml(path: str | Path) -> Any:
    """One document as dicts, lists, strings and None."""
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UavnavError(f"cannot read it: {error.strerror}") from None
    return parse_yaml(data)


def parse_yaml(data: bytes) -> Any:
    if len(data) > MAX_BYTES:
        raise UavnavError(f"larger than the limit of {MAX_BYTES // 10**6} MB")
    data = data.replace("\u00a0".encode(), b" ")  # text copied from a web page has no-break spaces
    try:
        return _build(yaml.parse(data, yaml.CSafeLoader))
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        tabs = " (indent with spaces, not tabs)" if re.search(rb"^ *\t", data, re.MULTILINE) else ""
        raise UavnavError(f"{line}not valid YAML: {error.problem}{tabs}") from None
    except (yaml.YAMLError, UnicodeError):
        raise UavnavError("not UTF-8 text; save it as UTF-8") from None


@dataclass
class _Open:
    """A list or mapping that is still being read."""

    items: list[Any]
    anchor: str | None
    values_before: int
    line: int


def _build(events: Iterable[Any]) -> Any:
    stack = [_Open([], None, 0, 0)]
    anchors: dict[str | None, tuple[Any, int]] = {}
    count = 0
    for event in events:
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value.lower() in _NULLS else event.value
            anchors[event.anchor] = (value, 1)
            count += 1
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open([], event.anchor, count, _line(event)))
            count += 1
            if len(stack) > MAX_DEPTH + 1:
                raise UavnavError(f"line {stack[-1].line}: nested deeper than the limit of {MAX_DEPTH}")
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            value = _pairs(done) if isinstance(event, yaml.MappingEndEvent) else done.items
            anchors[done.anchor] = (value, count - done.values_before)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise UavnavError(f"line {_line(event)}: undefined alias *{event.anchor}")
            value, size = anchors[event.anchor]
            count += size
        else:
            continue
        if count > MAX_VALUES:
            raise UavnavError(f"more than the limit of {MAX_VALUES:,} values, with aliases expanded")
        stack[-1].items.append(value)
    documents = [document for document in stack[0].items if document is not None]
    if len(documents) > 1:
        raise UavnavError("more than one YAML document; remove the '---' between them")
    return documents[0] if documents else None


def _line(event: Any) -> int:
    return event.start_mark.line + 1


def _pairs(source: _Open) -> dict[str, Any]:
    own: dict[str, Any] = {}
    for key, value in zip(source.items[::2], source.items[1::2]):
        if not isinstance(key, str):
            raise UavnavError(f"line {source.line}: a key must be a name, not {reprlib.repr(key)}")
        key = key.strip().lower()
        if key in own:
            raise UavnavError(f"the key {reprlib.repr(key)} appears twice in the block at line {source.line}")
        own[key] = value
    merged = own.pop("<<", [])
    for defaults in merged if isinstance(merged, list) else [merged]:
        own = mapping(defaults) | own
    return own


def _expected(what: str, value: object) -> UavnavError:
    return UavnavError(f"expected {what}, got {'nothing' if value is None else reprlib.repr(value)}")


def mapping(value: object, keys: Collection[str] | None = None, required: Iterable[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _expected("'key: value' pairs", value)
    for key in value:
        if keys is not None and key not in keys:
            raise unknown("key", key, keys)
    for key in required:
        if key not in value:
            raise UavnavError(f"'{key}' is missing")
    return value


def sequence(value: object) -> list[Any]:
    if not isinstance(value, (list, tuple, type(None))):
        raise _expected("a list", value)
    return list(value or ())


def number(value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    try:
        # Word processors and web pages turn a minus into U+2212.
        result = float(value.replace("−", "-") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if isinstance(value, bool) or not math.isfinite(result):
        raise _expected("a finite number", value)
    if not low <= result <= high:
        raise _expected(f"a number from {low:g} to {high:g}", value)
    return result


def integer(value: object, low: float = -math.inf, high: float = math.inf) -> int:
    result = number(value, low, high)
    if not result.is_integer():
        raise _expected("a whole number", value)
    return int(result)


def numbers(value: object, count: int, low: float, high: float) -> tuple[float, ...]:
    if not isinstance(value, (list, tuple)) or len(value) != count:
        raise _expected(f"a list of {count} numbers", value)
    return tuple(number(item, low, high) for item in value)


def flag(value: object) -> bool:
    if isinstance(value, (list, dict)) or str(value).lower() not in _FLAGS:
        raise _expected("true or false", value)
    return _FLAGS[str(value).lower()]


def text(value: object) -> str:
    if isinstance(value, (list, tuple, dict)):
        raise _expected("text", value)
    return "" if value is None else str(value)


def choice(value: object, choices: Collection[str]) -> str:
    name = text(value).strip().lower()
    if name not in choices:
        raise unknown("value", name, choices)
    return name
