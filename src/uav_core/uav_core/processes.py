"""What our processes ask of the operating system."""

from __future__ import annotations

import ctypes
import signal
import sys

# -P keeps a file in the working folder from standing in for a library.
PYTHON_MODULE = [sys.executable, *["-P"] * (sys.version_info >= (3, 11)), "-m"]
START_PATIENCE = 240.0  # s that a process may take to start, since the first run on a machine compiles
_PR_SET_PDEATHSIG = 1
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _KEPT_BYTES = -1, -3, 30_000_000


def die_with_parent() -> None:
    """Have Linux terminate this process when the thread that started it ends, even by SIGKILL."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def keep_freed_memory() -> None:
    """Have glibc reuse image-sized buffers. Mapping fresh pages for each is a third of a large frame's latency."""
    if sys.platform == "linux":
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, _KEPT_BYTES)


def ignore_interrupts() -> None:
    """For a process that is already ending: `ros2 launch` follows the terminal's Ctrl-C with one of its own."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
