"""Writing files so that a kill leaves nothing half-written."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from uav_core.errors import UavnavError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` once it is complete."""
    partial = path.with_name(f".{path.stem}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def new_file(name: str | Path, suffixes: tuple[str, ...] = ()) -> Path:
    """The path of an output, checked before the work that fills it: it is new, and its folder exists."""
    path = Path(name).expanduser()
    if path.exists():
        raise UavnavError(f"{path} already exists; remove it or choose another name")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise UavnavError(f"cannot write {path}: {path.parent} is not a writable folder")
    if suffixes and path.suffix.lower() not in suffixes:
        raise UavnavError(f"{path}: the name must end in {' or '.join(suffixes)}")
    return path


def new_picture(name: str | None, stem: str) -> Path:
    """With no name, the first of stem.png, stem-2.png and so on that is free."""
    names = (f"{stem}-{number}.png" if number > 1 else f"{stem}.png" for number in count(1))
    return new_file(name or next(free for free in names if not Path(free).exists()), (".png", ".svg", ".pdf", ".jpg"))
