"""A `launching.Launch` in the terms of ROS 2's launch system."""

from __future__ import annotations

from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from uav_bringup.launch_plan import ARGUMENTS, plan_launch
from uav_core import topics

# Without these there is nothing to fly. When any other dies, the rest stop the vehicle and hold it.
_VITAL = (topics.BRIDGE, topics.GAZEBO, "simulator")


def describe(kind: str) -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=a.default, description=a.description)
        for name, a in ARGUMENTS[kind].items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_actions, args=[kind])])


def _actions(context: Any, kind: str) -> list[Any]:
    plan = plan_launch(kind, context.launch_configurations)

    def options(name: str) -> dict[str, Any]:
        return {
            "output": "screen",
            "additional_env": plan.environment,
            "on_exit": Shutdown(reason=f"{name} ended") if name in _VITAL else None,
        }

    actions = [ExecuteProcess(cmd=command, name=name, **options(name)) for name, command in plan.others]
    for name, (executable, *arguments) in plan.nodes:
        actions.append(
            Node(
                executable=executable,
                arguments=arguments,
                exec_name=name,
                namespace=plan.namespace,
                parameters=[str(plan.parameters)],
                remappings=plan.remappings,
                **options(name),
            )
        )
    return actions
