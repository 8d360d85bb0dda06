"""Holds a file that was read to choose its defaults, so that it need not be read again straight after."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

Contents = TypeVar("Contents")
_kept: dict[object, Any] = {}


def peek(read: Callable[[Path], Contents], path: Path) -> Contents:
    """Read the file, and keep the result for the next `take`. The caller must not change it."""
    contents = _kept[_key(read, path)] = take(read, path)
    return contents


def take(read: Callable[[Path], Contents], path: Path) -> Contents:
    """The file's contents, which the caller now owns."""
    contents = _kept.pop(_key(read, path), None)
    _kept.clear()
    return read(path) if contents is None else contents


def _key(read: object, path: Path) -> object:
    status = path.stat()
    return read, path.resolve(), status.st_mtime_ns, status.st_size
