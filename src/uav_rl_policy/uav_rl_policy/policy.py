"""Policies, and their files: ONNX with metadata that says what the inputs and outputs mean."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from uav_core import documents
from uav_core.config import Config
from uav_core.errors import UavnavError
from uav_core.kernel import Array
from uav_rl_policy import classical
from uav_rl_policy.action import ActionScale, action_scale
from uav_rl_policy.observation import INPUTS

FORMAT = 1
METADATA_KEY = "uavnav"
MAX_BYTES = 100_000_000
SHIPPED = Path(__file__).parent / "policies"


@dataclass(frozen=True)
class Policy:
    observation: str  # a key of INPUTS
    scale: ActionScale
    act: Callable[[Array], Array]  # float32 [batch, inputs] to [batch, 2] or [batch, 3], each in [-1, 1]


def shipped_names() -> list[str]:
    return sorted([path.stem for path in SHIPPED.glob("*.onnx")] + ["classical", "direct"])


def policy_metadata(config: Config, observation: str, made_by: str = "") -> dict[str, str]:
    """The ONNX metadata of a policy that was trained with this configuration and observation."""
    description = {
        "format": FORMAT,
        "observation": observation,
        "inputs": INPUTS[observation],
        "action_scale": action_scale(config)[:3],
        "with_apf": config.apf.enabled,
        "requires": _requirements(config, observation),
        "made_by": made_by,
    }
    return {METADATA_KEY: json.dumps(description)}


def _requirements(config: Config, observation: str) -> dict[str, object]:
    """The settings that change what the inputs or the outputs mean."""
    scaled_by_range = {"perception.max_range": config.perception.max_range} if observation == "paper" else {}
    return {"profile": config.profile, **scaled_by_range}


def load_policy(config: Config) -> Policy:
    """The policy that `policy.name` names, checked against the configuration."""
    name = config.policy.name
    if name.lower() == "classical":
        return Policy("runs", classical.scale_of(config), partial(classical.act, config))
    if name.lower() == "direct":
        return Policy("sectors", action_scale(config), partial(classical.turn_to_waypoint, config))
    path = SHIPPED / f"{name.lower()}.onnx" if name.lower() in shipped_names() else Path(name).expanduser()
    with documents.located(f"policy {name}"):
        if not path.is_file():
            raise UavnavError(f"no such file, nor one of {', '.join(shipped_names())}")
        if path.stat().st_size > MAX_BYTES:
            raise UavnavError(f"larger than the limit of {MAX_BYTES // 10**6} MB")
        if path.suffix == ".zip":
            raise UavnavError(
                "an SB3 checkpoint is a pickle, which flying never loads; convert it with `uavnav export`"
            )
        return policy_from_bytes(path.read_bytes(), config)


def policy_from_bytes(data: bytes, config: Config) -> Policy:
    session = _open(data)
    description = _description(session)
    _check_fit(description, config)
    low, high, yaw_rate = documents.numbers(description["action_scale"], 3, 0, 100)
    observation = description["observation"]
    scale = action_scale(config, observation) if observation == "runs" else ActionScale(low, high, yaw_rate)
    return Policy(observation, scale, _runner(session, len(description["inputs"])))


def _open(data: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # its idle threads would spin
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise UavnavError(f"not an ONNX model that can be run ({_last_clause(error)})") from None


def _last_clause(error: Exception) -> str:
    return " ".join(str(error).split()).rpartition(":")[2].strip(" .")[:200]


def _description(session: Any) -> dict[str, Any]:
    try:
        description = json.loads(session.get_modelmeta().custom_metadata_map[METADATA_KEY])
    except (KeyError, ValueError, RecursionError):
        raise UavnavError(
            f"it has no '{METADATA_KEY}' metadata to say what its inputs are; `uavnav export` adds it"
        ) from None
    with documents.located("metadata"):
        documents.mapping(description, required=("format", "observation", "inputs", "action_scale", "requires"))
        if description["format"] != FORMAT:
            raise UavnavError(f"format {description['format']} is not supported; this release reads {FORMAT}")
        description["observation"] = documents.choice(description["observation"], INPUTS)
    return description


def _check_fit(description: dict[str, Any], config: Config) -> None:
    observation = description["observation"]
    for index, (given, made) in enumerate(zip_longest(documents.sequence(description["inputs"]), INPUTS[observation])):
        if given != made:
            raise UavnavError(f"its input {index} is {given}, but the '{observation}' observation has {made} there")
    required = documents.mapping(description["requires"])
    for key, value in _requirements(config, observation).items():
        if required.get(key) != value:
            raise UavnavError(f"it was trained with {key}={required.get(key)}, but the configuration has {value}")


def _runner(session: Any, width: int) -> Callable[[Array], Array]:
    shapes = [item.shape for item in session.get_inputs()]
    if len(shapes) != 1 or len(shapes[0]) != 2 or shapes[0][1] != width:
        raise UavnavError(f"it takes inputs of shape {shapes}, but its observation is one of [batch, {width}]")
    name = session.get_inputs()[0].name

    def run(observations: Array) -> Array:
        return session.run(None, {name: observations})[0]

    def run_singly(observations: Array) -> Array:
        return np.concatenate([run(row[None]) for row in observations])

    act = run_singly if shapes[0][0] == 1 else run
    try:
        trial = act(np.zeros((2, width), np.float32))
    except Exception as error:
        raise UavnavError(f"it does not run on float32 observations ({_last_clause(error)})") from None
    if np.shape(trial) not in ((2, 2), (2, 3)) or not math.isfinite(trial.sum()):
        raise UavnavError(f"it must give two or three finite numbers for each observation, but gave {trial[0]}"[:300])
    return act
