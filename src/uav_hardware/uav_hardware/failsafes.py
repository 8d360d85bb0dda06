"""The autopilot's failsafes, and which of their settings would fly the vehicle where no camera has looked."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

_LONGEST_SILENCE = 0.5  # s for which the last setpoint may be flown
_OWN_MODE = 4  # the bit for Offboard or Guided, in the parameters that list exceptions


class Return(NamedTuple):
    """A failsafe that may be set to return home, which climbs first and sees nothing."""

    parameter: str
    values: tuple[int, ...]  # those that return
    event: str
    instead: str
    unless: str = ""  # a parameter whose bit for our mode turns the failsafe off
    needs: str = ""  # a parameter without which it is off


_RADIO = "the pilot's radio is lost"
_RETURNS = {
    "px4": (
        Return("NAV_RCL_ACT", (2,), _RADIO, "1 (Hold)", unless="COM_RCL_EXCEPT"),
        Return("NAV_DLL_ACT", (2,), "the ground station is lost", "1 (Hold)", unless="COM_DLL_EXCEPT"),
        Return("COM_LOW_BAT_ACT", (1, 3), "the battery is low", "2 (Land)"),
        Return("GF_ACTION", (3,), "its fence is crossed", "2 (Hold)"),
    ),
    "ardupilot": (
        Return("FS_THR_ENABLE", (1, 2, 4, 6), _RADIO, "3 (Land)", unless="FS_OPTIONS"),
        Return("FS_GCS_ENABLE", (1, 2, 3, 6), "the ground station is lost", "5 (Land)"),
        Return("BATT_FS_LOW_ACT", (2, 3, 6), "the battery is low", "1 (Land)"),
        Return("BATT_FS_CRT_ACT", (2, 3, 6), "the battery is critical", "1 (Land)"),
        Return("FENCE_ACTION", (1, 3), "its fence is crossed", "4 (Brake)", needs="FENCE_ENABLE"),
    ),
}
REQUIRED = {"px4": ("COM_OF_LOSS_T", "COM_OBL_RC_ACT"), "ardupilot": ("GUID_TIMEOUT",)}


def parameters_of(kind: str) -> list[str]:
    """All that are worth asking for. A release may lack those that are not `REQUIRED`."""
    names = (name for entry in _RETURNS[kind] for name in (entry.parameter, entry.unless, entry.needs))
    return [*REQUIRED[kind], *filter(None, names)]


def unsafe_settings(kind: str, values: Mapping[str, float], has_radio: bool, allow_return: bool) -> list[str]:
    """For each, what to set and why."""
    found, timeout = [], REQUIRED[kind][0]
    if not values[timeout] <= _LONGEST_SILENCE + 1e-6:
        found.append(f"set {timeout} to 0.3, or it flies on for {values[timeout]:.3g} s if our setpoints stop")
    if kind == "px4" and values["COM_OBL_RC_ACT"] not in (4, 5):
        found.append("set COM_OBL_RC_ACT to 5 (Hold), or it may climb and return blind if our setpoints stop")
    for entry in () if allow_return else _RETURNS[kind]:
        off = int(values.get(entry.unless, 0)) & _OWN_MODE or not values.get(entry.needs, 1)
        if values.get(entry.parameter) in entry.values and not off and (has_radio or entry.event != _RADIO):
            found.append(
                f"set {entry.parameter} to {entry.instead}, or it climbs and returns blind when {entry.event} "
                "(hardware.allow_return accepts that)"
            )
    return found
