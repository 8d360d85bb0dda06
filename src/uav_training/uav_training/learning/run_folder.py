"""A run's folder: what it holds, and the rules that keep one run from spoiling another."""

from __future__ import annotations

import fcntl
import io
import json
import os
import pickle
import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from uav_core.errors import UavnavError
from uav_core.files import write_whole
from uav_core.jit import source_key

FORMAT = 1
IDENTITY, CHECKPOINT, RESULT = "run.json", "checkpoint.pkl", "result.json"


@contextmanager
def claimed(folder: Path, identity: dict[str, Any]) -> Iterator[None]:
    """Hold a folder that is empty, or that holds an earlier attempt at this very run."""
    identity = json.loads(json.dumps({"format": FORMAT, **identity}))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise UavnavError(f"cannot use {folder} as a folder: {error.strerror}") from None
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UavnavError(f"another process is working in {folder}") from None
        if (folder / IDENTITY).exists():
            _check_same(folder, identity)
        elif any(not path.name.startswith(".") for path in folder.iterdir()):
            raise UavnavError(f"{folder} is not empty and holds no run; choose another folder")
        else:
            write_whole(folder / IDENTITY, json.dumps(identity, indent=1))
        yield
    finally:
        os.close(handle)


def _check_same(folder: Path, identity: dict[str, Any]) -> None:
    try:
        stored = dict(json.loads((folder / IDENTITY).read_bytes()))
    except (ValueError, TypeError):
        raise UavnavError(f"{folder / IDENTITY} is damaged; choose another folder") from None
    for key, value in stored.items():
        if identity.get(key) != value:
            raise UavnavError(
                f"{folder} holds a different run ({key} is {value}, not {identity.get(key)}); choose another folder"
            )


def save_checkpoint(folder: Path, model: Any, state: dict[str, Any]) -> None:
    """Everything that the rest of the run depends on, in one file, so that it is whole or absent."""
    archive = io.BytesIO()
    model.save(archive)
    content = {
        "model": archive.getvalue(),
        "replay": getattr(model, "replay_buffer", None),
        "random": (random.getstate(), np.random.get_state(), torch.get_rng_state(), model.action_space.np_random),
        "state": state,
    }
    write_whole(folder / CHECKPOINT, pickle.dumps(content, protocol=5))


class _Dropped:
    """Stands for an object of ours in a checkpoint. It takes any arguments and any state."""

    def __new__(cls, *_arguments: object) -> _Dropped:
        return super().__new__(cls)


class _Unpickler(pickle.Unpickler):
    """Release 0.1 stored its simulator as objects of classes that have since changed. They are dropped."""

    def find_class(self, module: str, name: str) -> Any:
        return _Dropped if module.startswith("uav_") else super().find_class(module, name)


def pack_simulator(simulator: object) -> tuple[str, bytes]:
    """The flights under way. They are worth keeping only for the very code that was flying them."""
    return source_key(type(simulator).__module__), pickle.dumps(simulator, protocol=5)


def unpack_simulator(packed: tuple[str, bytes] | None, present: object) -> Any:
    """None if other code packed it; the run then goes on with fresh flights."""
    return pickle.loads(packed[1]) if packed and packed[0] == source_key(type(present).__module__) else None


def load_checkpoint(folder: Path, model: Any) -> tuple[Any, dict[str, Any]]:
    """The saved model in place of `model`, and the state saved with it; `model` and {} if there is none."""
    if not (folder / CHECKPOINT).exists():
        return model, {}
    try:
        content = _Unpickler(io.BytesIO((folder / CHECKPOINT).read_bytes())).load()
    except Exception:  # unpickling a damaged file can raise anything
        raise UavnavError(f"{folder / CHECKPOINT} is damaged; remove it to start this run again") from None
    archive = io.BytesIO(content["model"])
    model = type(model).load(archive, model.get_env(), model.device, force_reset=False, replay_buffer_class=None)
    if content["replay"] is not None:
        model.replay_buffer = content["replay"]
        model.replay_buffer.device = model.device
    python_state, numpy_state, torch_state, model.action_space._np_random = content["random"]
    random.setstate(python_state)
    np.random.set_state(numpy_state)
    torch.set_rng_state(torch_state)
    return model, content["state"]
