"""QGroundControl's .plan files, as the document of a mission file of ours."""

from __future__ import annotations

from typing import Any

from uav_core import documents
from uav_core.errors import UavnavError

_WAYPOINT, _LOITER_TIME, _RETURN, _LAND, _TAKEOFF, _CHANGE_SPEED = 16, 19, 20, 21, 22, 178  # MAV_CMD
_SUPPORTED = (_WAYPOINT, _LOITER_TIME, _RETURN, _LAND, _TAKEOFF, _CHANGE_SPEED)
_ABOVE_SEA, _ABOVE_HOME = (0, 5), (3, 6)  # MAV_FRAME


def from_qgc(plan: dict[str, Any]) -> dict[str, Any]:
    """Its keys are in lower case, as `documents` reads them."""
    documents.choice(plan["filetype"], ("plan",))
    mission = documents.mapping(documents.mapping(plan, required=("mission",))["mission"], required=("items",))
    items = [documents.mapping(item) for item in documents.sequence(mission["items"])]
    refused = [f"item {number} ({name})" for number, item in enumerate(items, 1) if (name := _unsupported(item))]
    fence = documents.mapping(plan.get("geofence") or {})
    refused += ["its geofence (give bounds instead)"] * any(
        fence.get(key) for key in ("circles", "polygons", "polygon")
    )
    if refused:
        raise UavnavError(f"not supported: {', '.join(refused[:10])}{' and more' * (len(refused) > 10)}")
    document: dict[str, Any] = {"goals": []}
    speed = None
    for number, item in enumerate(items, 1):
        with documents.located(f"item {number}"):
            command, parameters = documents.integer(item["command"]), documents.sequence(item.get("params"))
            if len(parameters) != 7:
                raise UavnavError("it needs 7 params")
            if document.get("land"):
                raise UavnavError("nothing can follow a return or a landing")
            if command == _CHANGE_SPEED:  # -1 keeps the speed, and -2 is the default
                asked = documents.number(parameters[1] or -1)
                speed = asked if asked > 0 else None if asked == -2 else speed
            else:
                _add(document, command, documents.integer(item.get("frame", 3)), parameters, speed)
    return document


def _unsupported(item: dict[str, Any]) -> str:
    if "command" not in item:
        return documents.text(item.get("complexitemtype") or item.get("type") or "no command")[:50]
    if (command := documents.integer(item["command"])) in _SUPPORTED:
        return ""
    from pymavlink.dialects.v20.common import enums

    return enums["MAV_CMD"][command].name if command in enums["MAV_CMD"] else f"command {command}"


def _add(document: dict[str, Any], command: int, frame: int, parameters: list[Any], speed: float | None) -> None:
    goals, (wait, _, _, compass, latitude, longitude, height) = document["goals"], parameters
    if command == _RETURN:  # an autopilot lands at the end of one
        document |= {"return": True, "land": True}
        return
    if frame not in _ABOVE_SEA + _ABOVE_HOME:
        raise UavnavError(f"its frame is {frame}; heights must be relative to the launch, or above the sea")
    goal = {"gps": [latitude, longitude, height], "above_sea": frame in _ABOVE_SEA, "speed": speed}
    placed = any(documents.number(value or 0) for value in (latitude, longitude))
    if command == _TAKEOFF:
        if goals or frame in _ABOVE_SEA:
            raise UavnavError("a take-off must come first, with a height that is relative to the launch")
        document["altitude"] = height
    elif command == _LAND:  # it is flown to at the last height, since the item's own is the ground's
        last: dict[str, Any] = goals[-1] if goals else {"gps": [], "above_sea": False}
        goals += [goal | {"gps": [latitude, longitude, *last["gps"][2:]], "above_sea": last["above_sea"]}] * placed
        document["land"] = True
    elif not placed:
        raise UavnavError("it has no position")
    else:
        heading = None if compass is None or command != _WAYPOINT else (90 - documents.number(compass)) % 360
        goals.append(goal | {"wait": wait, "heading": heading})
