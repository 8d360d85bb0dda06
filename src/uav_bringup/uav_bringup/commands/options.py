"""From the options that commands share to a configuration."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping

from uav_bringup.graph import checked_namespace
from uav_core.config import Config, load_config


def config_of(
    args: Namespace, flags: Mapping[str, object] | None = None, base: Mapping[str, object] | None = None
) -> Config:
    """`base`, then --config, then --set, then those of the command's own `flags` that were given."""
    values = {"profile": args.profile, "policy.name": args.policy, **(flags or {})}
    given = {key: value for key, value in values.items() if value is not None}
    return load_config(args.config, args.set, given, base, checked_namespace(args.namespace))
