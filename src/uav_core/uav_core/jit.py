"""Compiling kernels with Numba."""

from __future__ import annotations

import hashlib
import inspect
import math
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.extending import intrinsic, is_jitted, overload, register_jitable

from uav_core.kernel import FAR, KERNELS, Function, bearing_of, direction, lowest_bit, smallest, store

# Not plain fastmath, which assumes away the NaN and infinity that scans are made of.
_OPTIONS: Any = {"error_model": "numpy", "fastmath": {"contract", "arcp", "nsz"}, "no_cfunc_wrapper": True}
_SHORT = 700  # bytes of bytecode: a kernel this short is always inlined
_IMPORT = re.compile(r"^from ([\w.]+) import", re.MULTILINE)
_LIBRARIES = sys.stdlib_module_names | {"numpy", "numba"}
_registered: set[Callable[..., Any]] = set()


def compiled(function: Function) -> Function:
    """Compile an entry point and the kernels that it calls, cached on disk and free of the GIL.

    Apply it below the definitions of those kernels.
    """
    modules: set[str] = {__name__}
    _register(function, modules, set())
    # Numba renews its cache only when the entry point's own file changes. Naming the cache after every source
    # file within reach keeps an edit to a kernel, a constant or a class elsewhere from running stale code.
    function.__qualname__ += "_" + source_key(*modules)
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A kernel that returns a tuple with a Struct in it. Numba can do that only by pasting it into its caller."""
    return cast(Function, numba.njit(inline="always")(function))


def source_key(*modules: str) -> str:
    """A name for the present text of some modules, and of all that they import from."""
    pending, digests = list(modules), {}
    while pending:
        module = pending.pop()
        if module not in digests:
            digests[module], imported = _read_source(module)
            pending += imported
    return hashlib.sha256(b"".join(sorted(digests.values()))).hexdigest()[:12]


def _register(function: Any, modules: set[str], seen: set[Any]) -> None:
    """Make the kernels that `function` reaches known to Numba, and gather the names of their modules."""
    seen.add(function)
    modules.add(function.__module__)
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if is_jitted(value):
            _register(value.py_func, modules, seen)
        elif inspect.isfunction(value) and value in KERNELS and value not in seen:
            if value not in _registered:
                _registered.add(value)
                short = len(value.__code__.co_code) < _SHORT
                register_jitable(**_OPTIONS, forceinline=short, _nrt=KERNELS[value])(value)
            _register(value, modules, seen)


@cache
def _read_source(module: str) -> tuple[bytes, list[str]]:
    """A digest of a module's file, and the modules that it imports from; nothing for a library's."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if file is None or module.partition(".")[0] in _LIBRARIES:
        return b"", []
    text = Path(file).read_bytes()
    return hashlib.sha256(text).digest(), _IMPORT.findall(text.decode(errors="replace"))


@overload(store, jit_options=_OPTIONS | {"forceinline": True})
def _compiled_store(field: Any, values: Any) -> Any:
    names, space = ", ".join(f"field.{name}" for name in field.fields), dict[str, Any]()
    exec(f"def assign(field: Any, values: Any): {names} = values", space)  # Numba needs each name spelled out
    return space["assign"]


@intrinsic
def _trailing_zeros(_context: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.uint64), emit


@overload(lowest_bit, jit_options=_OPTIONS | {"forceinline": True})
def _compiled_lowest_bit(bits: Any) -> Any:
    def count(bits: Any) -> Any:
        return _trailing_zeros(bits)  # type: ignore[call-arg]

    return count


@register_jitable(**_OPTIONS)
def _arctangent(x: Any, y: Any) -> Any:
    """atan2(y, x) within 2e-5 rad (Abramowitz and Stegun, 4.4.49), in a tenth of the C library's time."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-300)
    square = ratio * ratio
    angle = ratio * (
        0.9998660 + square * (-0.3302995 + square * (0.1801410 + square * (-0.0851330 + square * 0.0208351)))
    )
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    return math.copysign(math.pi - angle if x < 0 else angle, y)


@overload(bearing_of, jit_options=_OPTIONS)
def _compiled_bearing_of(x: Any, y: Any) -> Any:
    def of_numbers(x: Any, y: Any) -> Any:
        return _arctangent(x, y)

    def of_arrays(x: Any, y: Any) -> Any:
        bearings = np.empty(len(x))
        for index in range(len(x)):
            bearings[index] = _arctangent(x[index], y[index])
        return bearings

    return of_arrays if isinstance(x, numba.types.Array) else of_numbers


@overload(direction, jit_options=_OPTIONS | {"forceinline": True})
def _compiled_direction(angle: Any) -> Any:
    def series(angle: Any) -> Any:
        """Taylor's, about the nearest quarter turn: within 2e-9, with no call and no branch."""
        quarters = math.floor(angle * (2 / math.pi) + 0.5)
        rest = angle - quarters * (math.pi / 2)
        s = rest * rest
        sin = rest * (1 + s * (-1 / 6 + s * (1 / 120 + s * (-1 / 5040 + s * (1 / 362880)))))
        cos = 1 + s * (-1 / 2 + s * (1 / 24 + s * (-1 / 720 + s * (1 / 40320 + s * (-1 / 3628800)))))
        odd, sign = quarters & 1, 1 - (quarters & 2)
        return sign * (cos - odd * (cos + sin)), sign * (sin + odd * (cos - sin))

    return series


@overload(smallest, jit_options=_OPTIONS | {"fastmath": True})  # so that the minimum vectorises
def _compiled_smallest(function: Any, x: Any, y: Any, cos: Any, sin: Any, size: Any) -> Any:
    def loop(function: Any, x: Any, y: Any, cos: Any, sin: Any, size: Any) -> Any:
        result = np.empty(len(cos))
        for way in range(len(cos)):
            least = FAR
            for index in range(len(x)):
                value = function(x[index], y[index], cos[way], sin[way], size)
                least = value if value < least else least
            result[way] = least
        return result

    return loop
