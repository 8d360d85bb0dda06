"""The limits on geometry files, and the one-line errors for files that cannot be used."""

from __future__ import annotations

import logging
import stat
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from uav_core import documents
from uav_core.errors import UavnavError
from uav_core.kernel import Array

MAX_BYTES = 2_000_000_000
MAX_POINTS = 20_000_000
MAX_TRIANGLES = 20_000_000
MAX_VERTICES = 3 * MAX_TRIANGLES
MAX_PLY_LINES = 6_000_000  # in a text PLY, for each of which trimesh needs 450 bytes
MAX_MAP_PIXELS = 100_000_000
MAX_TERRAIN_PIXELS = MAX_TRIANGLES // 2
MAX_WALLS = 2_000_000
MAX_REACH = 2e7  # m from the world's origin along any axis, which every national grid stays within
MAX_HEADER = 100_000  # bytes of a text header


def field(fields: dict[str, Any], key: str, read: Callable[[Any], Any], default: object = None) -> Any:
    """The value of an optional key."""
    with documents.located(key):
        return read(fields[key]) if key in fields else default


def length(value: object) -> float:
    return documents.number(value, 0.001, MAX_REACH)


def check_count(count: int, most: int, things: str) -> None:
    if count < 0:
        raise UavnavError(f"damaged: it claims {count:,} {things}")
    if count > most:
        raise UavnavError(f"{count:,} {things} are more than the limit of {most:,}")


def check_complete(found: int, promised: int, things: str) -> None:
    if found < promised:
        raise UavnavError(f"cut short: it holds {found:,} of the {promised:,} {things} that its header promises")


def check_reach(points: Array) -> None:
    reach = np.maximum(points.max(), -points.min())
    if not reach <= MAX_REACH:
        raise UavnavError(f"a coordinate of {reach:.3g} m is beyond the limit of {MAX_REACH:g} m")


def suffix(path: Path, known: Collection[str], kind: str) -> str:
    if path.suffix.lower() not in known:
        raise UavnavError(f"the name of {kind} must end in one of: {', '.join(known)}")
    return path.suffix.lower()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Check that `path` is a file worth opening, and turn whatever goes wrong inside into one line that names it."""
    with documents.located(str(path).replace("\n", r"\n")), _quiet():
        try:
            _check_file(path)
            yield
        except (UavnavError, ImportError):
            raise
        except MemoryError:
            raise UavnavError("there is not enough memory to read it") from None
        except Exception as error:  # on a damaged file, the libraries raise errors of every type
            if isinstance(error, OSError) and error.strerror:
                raise UavnavError(f"cannot read it: {error.strerror}") from None
            words = "".join(letter if letter.isprintable() else " " for letter in str(error)[:120]).split()
            cause = " ".join(words) or type(error).__name__
            raise UavnavError(f"damaged, cut short or not a {path.suffix.lower()} file ({cause})") from None


def _check_file(path: Path) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise UavnavError("a folder, not a file" if path.is_dir() else "not an ordinary file")
    if not status.st_size:
        raise UavnavError("the file is empty")
    check_count(status.st_size, MAX_BYTES, "bytes")


@contextmanager
def _quiet() -> Iterator[None]:
    """The libraries warn of materials and metadata that we do not use. Our own checks cover the rest."""
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            # NumPy 1 only warns when it stops at text that is not a number, where NumPy 2 raises.
            warnings.filterwarnings("error", "string or file could not be read to its end")
            yield
    finally:
        logging.disable(level)
