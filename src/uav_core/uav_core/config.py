"""The whole configuration, and how files and command lines change it."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from uav_core import documents
from uav_core.errors import UavnavError, unknown
from uav_core.kernel import Array
from uav_core.parameter_files import read_blocks, settings_for
from uav_core.settings import flight
from uav_core.settings.airsim import Airsim
from uav_core.settings.autopilots import Response
from uav_core.settings.cameras import Cameras
from uav_core.settings.derived import DERIVED
from uav_core.settings.gazebo import Gazebo
from uav_core.settings.hardware import Hardware
from uav_core.settings.profiles import PROFILES
from uav_core.settings.search import Search
from uav_core.settings.setting import Setting, setting
from uav_core.settings.simulation import Reward, Sim
from uav_core.settings.training import Train
from uav_core.struct import tuple_dtype

FRAME_PERIOD = 0.1  # s between frames, and so between decisions
CONTROL_PERIOD = 0.05  # s between runs of the velocity loop
_NOT_FOR_KERNELS = (
    "search",
    "ros",
    "airsim",
    "hardware",
    "gazebo",
    "train",
)  # or a new setting there would recompile all


@dataclass(frozen=True)
class Config:
    profile: str = setting("default", "The set of defaults", choices=tuple(PROFILES))
    vehicle: flight.Vehicle = field(default=flight.Vehicle())
    cameras: Cameras = field(default=Cameras())
    limits: flight.Limits = field(default=flight.Limits())
    perception: flight.Perception = field(default=flight.Perception())
    policy: flight.Policy = field(default=flight.Policy())
    apf: flight.Apf = field(default=flight.Apf())
    fusion: flight.Fusion = field(default=flight.Fusion())
    safety: flight.Safety = field(default=flight.Safety())
    control: flight.Control = field(default=flight.Control())
    mission: flight.Mission = field(default=flight.Mission())
    search: Search = field(default=Search())
    ros: flight.Ros = field(default=flight.Ros())
    airsim: Airsim = field(default=Airsim())
    hardware: Hardware = field(default=Hardware())
    gazebo: Gazebo = field(default=Gazebo())
    sim: Sim = field(default=Sim())
    reward: Reward = field(default=Reward())
    train: Train = field(default=Train())

    @property
    def clear_radius(self) -> float:
        """How far from the centre obstacles are kept (m)."""
        return self.vehicle.radius + self.safety.margin

    @property
    def authority(self) -> float:
        """The share of the acceleration asked for that the autopilot gives."""
        return self.vehicle.response.gain / self.control.autopilot_gain

    @property
    def cell(self) -> float:
        """The side of a map cell (m). A cell keeps one point, so the margin must cover what else is in it."""
        return min(self.mission.map_resolution, max(self.safety.margin * 5 / 6, 0.08))

    def values(self) -> dict[str, Any]:
        """Every setting by its dotted name."""
        return {name: value for name, _, value in _walk(self)}

    def changed(self, values: Mapping[str, object]) -> Config:
        """A copy with some settings changed, each checked. Those that were following them go on doing so."""
        checked = {}
        for name, value in values.items():
            if name not in SETTINGS:
                raise unknown("setting", name, SETTINGS)
            with documents.located(name):
                checked[name] = SETTINGS[name].read(value)
        config = _replace(self, checked, "")
        for name, rule in DERIVED.items():
            value = attrgetter(name)(self)
            if name not in checked and value == rule(self) != rule(config):
                config = _replace(config, {name: rule(config)}, "")
        return config

    def overrides(self) -> dict[str, Any]:
        """The profile and whatever differs from it: what `make_config` needs to make this again."""
        base = Config().values() | {name: rule(self) for name, rule in DERIVED.items()}
        profile = make_config({"profile": self.profile})
        base |= {name: attrgetter(name)(profile) for name in ("profile", *PROFILES[self.profile])}
        differences = {name: value for name, value in self.values().items() if value != base[name]}
        return {"profile": self.profile, **differences}

    def parameter_file(self) -> str:
        """The text of a ROS 2 parameter file that gives this configuration."""
        return yaml.safe_dump({"/**": {"ros__parameters": self.overrides()}}, default_flow_style=None)

    def record(self) -> Array:
        """The numbers that kernels read, as a structured array of one element."""
        return as_record(self, _NOT_FOR_KERNELS)


def as_record(section: Any, without: Collection[str] = ()) -> Array:
    """A section's numeric fields and properties as a structured array of one element, for compiled code."""
    names = [name for name, member in vars(type(section)).items() if isinstance(member, property)]
    names += [item.name for item in dataclasses.fields(section) if item.name not in without]
    members = {}
    for name in names:
        value = getattr(section, name)
        if dataclasses.is_dataclass(value):
            members[name] = as_record(value)
        elif isinstance(value, Response):
            members[name] = np.array([value], tuple_dtype(Response))
        elif isinstance(value, (bool, int, float)):
            members[name] = np.array([value])
    record = np.zeros(1, np.dtype([(name, value.dtype) for name, value in members.items()], align=True))
    for name, value in members.items():
        record[name] = value
    return record


def _walk(section: Any, prefix: str = "") -> Iterator[tuple[str, Setting, Any]]:
    for item in dataclasses.fields(section):
        value = getattr(section, item.name)
        if "setting" in item.metadata:
            yield prefix + item.name, item.metadata["setting"], value
        else:
            yield from _walk(value, f"{prefix}{item.name}.")


def _replace(section: Any, values: Mapping[str, object], prefix: str) -> Any:
    changes = {}
    for item in dataclasses.fields(section):
        name = prefix + item.name
        if "setting" not in item.metadata:
            changes[item.name] = _replace(getattr(section, item.name), values, name + ".")
        elif name in values:
            changes[item.name] = values[name]
    return dataclasses.replace(section, **changes)


SETTINGS: dict[str, Setting] = {name: declared for name, declared, _ in _walk(Config())}


def make_config(values: Mapping[str, object] | None = None) -> Config:
    """The defaults, then the profile that `values` names, then `values`."""
    values = values or {}
    profile = Config().changed({"profile": values.get("profile", Config.profile)}).profile
    return Config().changed({**PROFILES[profile], **values})


def load_config(
    file: str | Path | None = None,
    assignments: Iterable[str] = (),
    values: Mapping[str, object] | None = None,
    base: Mapping[str, object] | None = None,
    namespace: str = "/",
) -> Config:
    """A configuration from `base`, a parameter file, `key=value` texts, then `values`; later ones win."""
    merged = {**(base or {}), **(read_parameter_file(file, namespace) if file else {})}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UavnavError(f"--set {assignment}: expected key=value")
        name, value = name.strip().lower().removesuffix(":"), value.strip()
        merged[name] = value
    return make_config({**merged, **(values or {})})


def read_parameter_file(path: str | Path, namespace: str = "/") -> dict[str, object]:
    """The settings that a ROS 2 parameter file gives to the stack in `namespace`."""
    with documents.located(f"configuration {path}"):
        values = settings_for(read_blocks(path, SETTINGS), namespace)
        make_config(values)  # so that an error names the file
        return values
