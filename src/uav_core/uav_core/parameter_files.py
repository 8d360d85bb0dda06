"""The blocks of a ROS 2 parameter file, and which of them apply to the stack in a namespace."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from uav_core import documents
from uav_core.errors import UavnavError

ROS_OWN_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides.")
_OUR_NODES = ("uav_", "airsim_bridge", "gazebo_bridge")  # how their names begin
_WILDCARDS = {"*": "/[^/]+", "**": "(/[^/]+)*"}


class Block(NamedTuple):
    namespace: tuple[str, ...]  # its parts, which may be wildcards
    named: bool  # it is for one node, and not for all
    values: dict[str, object]

    def applies_in(self, namespace: str) -> bool:
        pattern = "".join(_WILDCARDS.get(part, "/" + re.escape(part)) for part in self.namespace)
        return bool(re.fullmatch(pattern, namespace.rstrip("/")))

    def rank(self) -> tuple[int, bool]:
        """The more particular block wins."""
        return sum(part not in _WILDCARDS for part in self.namespace), self.named


def read_blocks(path: str | Path, settings: Collection[str]) -> list[Block]:
    """Those for other packages' nodes are left out. `settings` holds the names of ours."""
    blocks: dict[str, Block] = {}
    for name, value in _flatten(documents.mapping(documents.read_yaml(path)), settings):
        empty = not value and name.endswith("ros__parameters")
        node, marker, key = (name + "." * empty).partition("ros__parameters.")
        parts = re.findall(r"[^/.]+", node)
        if not marker or not parts:
            raise UavnavError(f"'{name}' must stand under '/**:' and 'ros__parameters:'")
        *namespace, last = parts
        if last in _WILDCARDS or last.startswith(_OUR_NODES) or key in settings or empty:
            # With no namespace written, a block is for the stack wherever that runs.
            where = (*namespace, "**") if last == "**" or not namespace else tuple(namespace)
            block = blocks.setdefault(node, Block(where, last not in _WILDCARDS, {}))
            if not empty and not key.startswith(ROS_OWN_PARAMETERS):
                _give(block.values, key, value)
    if not blocks:
        raise UavnavError("it has no settings under '/**:', or under the name of one of our nodes")
    return list(blocks.values())


def namespaces_of(blocks: list[Block]) -> list[str]:
    """Those that the blocks name outright, in their order."""
    written = ("/".join(block.namespace).removesuffix("/**") for block in blocks)
    return list(dict.fromkeys("/" + name for name in written if "*" not in name))


def settings_for(blocks: list[Block], namespace: str) -> dict[str, object]:
    """The stack has one configuration, so the blocks of all its nodes add up."""
    ranks: dict[tuple[int, bool], dict[str, object]] = {}
    for block in blocks:
        for key, value in block.values.items() if block.applies_in(namespace) else ():
            _give(ranks.setdefault(block.rank(), {}), key, value)
    if not any(block.applies_in(namespace) for block in blocks):
        others = ", ".join(namespaces_of(blocks)) or "other namespaces"
        raise UavnavError(f"it has no block for the namespace {namespace}, but only for {others}")
    return {key: value for rank in sorted(ranks) for key, value in ranks[rank].items()}


def _give(values: dict[str, object], key: str, value: object) -> None:
    if values.setdefault(key, value) != value:
        raise UavnavError(f"{key} is given twice, with different values")


def _flatten(tree: Mapping[str, Any], settings: Collection[str], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from _flatten(value, settings, f"{prefix}{key}.")
        elif value not in (None, {}) or not any(key in name.split(".")[:-1] for name in settings):
            yield prefix + key, value  # but not a section whose lines are all commented out
