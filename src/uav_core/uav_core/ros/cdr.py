"""Serialised messages, read with no need of ROS."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_typestore


@cache
def type_store() -> Any:
    return get_typestore(Stores.ROS2_JAZZY)


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


def parsing(kind: type, callback: Callable[[Any], None]) -> Callable[[bytes], None]:
    """A raw subscription's callback, which hands `callback` a plain object with the message's fields.

    That takes a third of the time that rclpy's own objects do, and an image's pixels are not copied.
    """
    store, name = type_store(), type_name(kind)
    store.get_msgdef(name)  # generates the parser now, and not on the first message
    return lambda data: callback(store.deserialize_cdr(data, name))
