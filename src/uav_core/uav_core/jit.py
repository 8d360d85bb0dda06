"""Compiling kernels with Numba. Nodes between the cameras and `cmd_vel` must not import this."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.extending import register_jitable

from uav_core.kernel import KERNELS, Function

# Not plain fastmath, which assumes away the NaN and infinity that scans are made of.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "arcp", "nsz"}}
_registered: set[Callable[..., Any]] = set()


def compiled(function: Function) -> Function:
    """Compile an entry point and the kernels that it calls, cached on disk and free of the GIL.

    Apply it below the definitions of those kernels.
    """
    parts: dict[str, bytes] = {}
    _collect(function, parts)
    # Numba renews its cache only when the entry point's own file changes. Naming the cache after
    # everything reachable keeps an edit to a kernel or constant elsewhere from running stale code.
    function.__qualname__ += "_" + hashlib.sha256(b"".join(parts.values())).hexdigest()[:12]
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def _collect(function: Any, parts: dict[str, bytes]) -> None:
    """Register the kernels that `function` reaches, and gather their code and constants in `parts`."""
    code = function.__code__
    key = f"{function.__module__}.{function.__name__}"
    if key in parts:
        return
    parts[key] = code.co_code + repr((code.co_consts, code.co_names)).encode()
    for name in code.co_names:
        value = function.__globals__.get(name)
        if inspect.isfunction(value) and value in KERNELS:
            if value not in _registered:
                _registered.add(value)
                register_jitable(**_OPTIONS)(value)
            _collect(value, parts)
        elif isinstance(value, np.ndarray):
            parts[f"{key}.{name}"] = value.tobytes()
        elif isinstance(value, (int, float, tuple)):
            parts[f"{key}.{name}"] = repr(value).encode()
