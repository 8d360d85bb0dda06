"""The `uavnav` command."""

from __future__ import annotations

import gc
import importlib
import json
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

from uav_bringup.arguments import make_parser
from uav_core.errors import UavnavError

# Our matrices are small, and these libraries' idle threads spin on cores that the other nodes need.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
_EXTRAS = {
    "train": ("torch", "stable_baselines3", "onnx", "tensorboard", "tqdm"),
    "worlds": ("trimesh", "collada", "laspy", "lazrs", "pypcd4", "tifffile", "imagecodecs"),
    "cluster": ("distributed",),
    "ros": ("rclpy", "builtin_interfaces", "diagnostic_msgs", "geometry_msgs", "nav_msgs", "sensor_msgs", "std_srvs"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 for success, 1 for a flight or check that failed, 2 for bad input, 130 for an interrupt."""
    for name, value in ONE_THREAD.items():
        os.environ.setdefault(name, value)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
            signal.signal(number, signal.default_int_handler)
    gc.set_threshold(20_000)  # collecting while the libraries load takes a fifth of a short command
    args = make_parser().parse_args(argv)
    try:
        module, function = args.handler.split(".")
        result = getattr(importlib.import_module(f"uav_bringup.commands.{module}"), function)(args)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except (UavnavError, ModuleNotFoundError, OSError) as error:
        message = " ".join(_explain(error).split())
        print(f"error: {message}", file=sys.stderr)
        return 2
    if result is not None:
        print(json.dumps(result, allow_nan=False) if args.json else _as_text(result))
    return 0 if result is None or result.get("success", True) else 1


def _explain(error: Exception) -> str:
    if not isinstance(error, ModuleNotFoundError):
        return str(error)
    for extra, modules in _EXTRAS.items():
        if str(error.name).partition(".")[0] in modules:
            source = "source a ROS 2 install, or " * (extra == "ros")
            command = f"pip install '.[{extra}]' in a clone of uavnav"
            return f"{error.name} is not installed: {source}add the '{extra}' extra, with {command}"
    raise error


def _as_text(result: dict[str, Any]) -> str:
    if "text" in result:
        return result["text"]
    shown = {key: value for key, value in result.items() if value is not None and key != "success"}
    width = max(map(len, shown))
    return "\n".join(f"{key:<{width}}  {_written(value, width + 2)}" for key, value in shown.items())


def _written(value: object, indent: int) -> str:
    """A list of dicts is a table."""
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return str(round(value, 4) if isinstance(value, float) else value)
    rows = [list(value[0]), *(list(map(str, row.values())) for row in value)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ("\n" + " " * indent).join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
