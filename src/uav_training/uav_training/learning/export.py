"""From a stable-baselines3 model to a policy file."""

from __future__ import annotations

import copy
import io
import pickle
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from gymnasium.spaces import Box, Discrete
from stable_baselines3.common.save_util import load_from_zip_file

from uav_core.config import Config
from uav_core.documents import located
from uav_core.errors import UavnavError
from uav_rl_policy.observation import INPUTS
from uav_rl_policy.policy import policy_metadata
from uav_training.learning.algorithms import ALGORITHMS
from uav_training.learning.vec_env import DISCRETE_ACTIONS


class _Actor(torch.nn.Module):
    """Observations to the actions that `model.predict(deterministic=True)` gives."""

    def __init__(self, policy: Any, normalizer: Any) -> None:
        super().__init__()
        self.policy, self.normalizer = policy, normalizer

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        if self.normalizer is not None and self.normalizer.norm_obs:
            moments, most = self.normalizer.obs_rms, self.normalizer.clip_obs
            spread = torch.tensor((moments.var + self.normalizer.epsilon) ** 0.5).float()
            observations = ((observations - torch.tensor(moments.mean).float()) / spread).clamp(-most, most)
        actions = self.policy._predict(observations, deterministic=True)
        if isinstance(self.policy.action_space, Discrete):
            return torch.from_numpy(DISCRETE_ACTIONS)[actions]
        return actions.clamp(-1, 1)


def to_onnx(model: Any, config: Config, made_by: str = "", normalizer: Any = None) -> bytes:
    observation = _observation_of(model.observation_space.shape)
    if model.action_space not in (Box(-1, 1, (2,)), Discrete(len(DISCRETE_ACTIONS))):
        raise UavnavError(f"its actions are {model.action_space}, not those of uavnav/TargetSearch-v0")
    file = io.BytesIO()
    # Rebuilt on the CPU, and without disturbing the random numbers of a run that goes on.
    with torch.random.fork_rng([]), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        policy = model.policy_class(model.observation_space, model.action_space, lambda _: 0.0, **_arguments(model))
        policy.load_state_dict(model.policy.state_dict())
        torch.onnx.export(
            _Actor(policy.eval(), normalizer),
            (torch.zeros(2, len(INPUTS[observation])),),
            file,  # type: ignore[arg-type]
            input_names=["observation"],
            output_names=["action"],
            dynamic_axes={"observation": {0: "batch"}, "action": {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
    return _described(onnx.load_from_string(file.getvalue()), config, observation, made_by)


def _arguments(model: Any) -> dict[str, Any]:
    arguments = copy.deepcopy(model.policy_kwargs)
    return {**arguments, "use_sde": True} if model.use_sde else arguments


def _observation_of(shape: tuple[int, ...] | None) -> str:
    for name, inputs in INPUTS.items():
        if shape == (len(inputs),):
            return name
    widths = ", ".join(f"{len(inputs)} ({name})" for name, inputs in INPUTS.items())
    raise UavnavError(f"it takes observations of shape {shape}, but ours have {widths} numbers")


def _described(graph: Any, config: Config, observation: str, made_by: str) -> bytes:
    onnx.helper.set_model_props(graph, policy_metadata(config, observation, made_by))
    return graph.SerializeToString()


def export_file(source: Path, config: Config, normalizer: Path | None = None) -> bytes:
    """A policy file from an SB3 checkpoint, or from any framework's ONNX model. A checkpoint is a pickle."""
    with located(source):
        for path in filter(None, (source, normalizer)):
            if not path.is_file():
                raise UavnavError(f"no such file: {path}")
        try:
            if source.suffix.lower() == ".onnx":
                graph = onnx.load(source)
                shape = tuple(dim.dim_value for dim in graph.graph.input[0].type.tensor_type.shape.dim[1:])
                return _described(graph, config, _observation_of(shape), source.name)
            return to_onnx(_load(source), config, source.name, normalizer and pickle.loads(normalizer.read_bytes()))
        except UavnavError:
            raise
        except Exception as error:  # unpickling a damaged file can raise anything
            raise UavnavError(
                f"not an SB3 checkpoint or an ONNX model ({' '.join(str(error).split())[:200]})"
            ) from None


def _load(path: Path) -> Any:
    data, _, _ = load_from_zip_file(path, device="cpu")
    family = (data or {})["policy_class"].__module__.split(".")[1]
    # A2C shares PPO's policy class, and DDPG shares TD3's.
    return ALGORITHMS.get(family, ALGORITHMS["ppo"]).load(path, device="cpu", buffer_size=1)
