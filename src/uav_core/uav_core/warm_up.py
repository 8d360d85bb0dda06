"""Having a node's kernels ready before its first frame."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable
from typing import Any

from numba.core import event

from uav_core.processes import die_with_parent


class _NotCached(Exception):
    pass


class _Refuser(event.Listener):
    def on_start(self, _event: Any) -> None:
        raise _NotCached

    def on_end(self, _event: Any) -> None:
        pass


def warm_up(call: Callable[[], object]) -> None:
    """Make `call`, which may be repeated. What it must compile first is compiled by a child process, into the cache,
    since the compiler never gives back its 200 MB."""
    try:
        with event.install_listener("numba:compile", _Refuser()):
            call()
            return
    except _NotCached:
        child = os.fork()
    if child == 0:
        try:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            die_with_parent()
            call()
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    call()
