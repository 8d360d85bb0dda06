"""A world, with our quadrotor in it, as SDF. Gazebo's frame is odom."""

from __future__ import annotations

import math
from pathlib import Path
from xml.sax.saxutils import escape

from gazebo_bridge.meshes import write_stl
from uav_core.config import FRAME_PERIOD, Config
from uav_core.motion import Point, minus
from uav_core.settings.cameras import Camera
from uav_sim.shapes import Obstacle
from uav_sim.world import World

STEP = 0.005  # s of physics; it must divide the control period
_NEAR, _FAR = 0.05, 300.0  # m. The far clip is by range and not depth, so it lies well beyond the scan's reach.
_ROTORS = ((1, -1, 1), (-1, 1, 1), (1, 1, -1), (-1, -1, -1))  # forward, left, and which way it turns
_ARM, _THRUST, _TORQUE = 0.17, 8.54858e-6, 0.06  # m along each axis; N per (rad/s)^2; m
_MASS = 1.5  # kg
_UNSEEN_BY_CAMERAS = 2  # a bit of Gazebo's visibility mask


def _tags(**values: object) -> str:
    return "".join(f"<{name}>{_words(value)}</{name}>" for name, value in values.items())


def _words(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _plugin(file: str, name: str, body: str = "") -> str:
    return f'<plugin filename="gz-sim-{file}-system" name="gz::sim::systems::{name}">{body}</plugin>'


def _visual(name: str, geometry: str, colour: str, more: str = "") -> str:
    material = _tags(ambient=f"{colour} 1", diffuse=f"{colour} 1")
    return f'<visual name="{name}">{more}{_tags(geometry=geometry, material=material)}</visual>'


def _solid(name: str, geometry: str, pose: tuple[float, ...], colour: str) -> str:
    placed = _tags(pose=(*pose, 0, 0, 0)[:6])
    return f'<collision name="{name}">{placed}{_tags(geometry=geometry)}</collision>' + _visual(
        name + "_v", geometry, colour, placed
    )


def _model(name: str, solids: str) -> str:
    return f'<model name="{name}"><static>true</static><link name="link">{solids}</link></model>'


def _shape(name: str, item: Obstacle, origin: Point) -> str:
    height = item.top - item.bottom
    if item.half_x:
        geometry = _tags(box=_tags(size=(2 * item.half_x, 2 * item.half_y, height)))
    else:
        geometry = _tags(cylinder=_tags(radius=item.radius, length=height))
    centre = minus(Point(item.x, item.y, item.bottom + height / 2), origin)
    colour = "0.8 0.4 0.2" if item.patrol_rate else "0.6 0.55 0.5"
    return _solid(name, geometry, (*centre, 0, 0, math.atan2(item.sin, item.cos)), colour)


def mover_name(index: int) -> str:
    return f"obstacle_{index}"


def _scenery(world: World, origin: Point, folder: Path) -> str:
    """What stands still is one model, since Gazebo spends time on each. A mover's pose is its offset from its start."""
    still, movers = [], []
    for index, item in enumerate(world.obstacles):
        shape = _shape(mover_name(index), item, origin)
        movers.append(_model(mover_name(index), shape)) if item.patrol_rate else still.append(shape)
    if world.ground:
        side = 2 * (max(map(abs, world.bounds[:4])) + math.hypot(*origin) + _FAR)
        still.append(_solid("ground", _tags(box=_tags(size=(side, side, 1))), (0, 0, -0.5 - origin.z), "0.35 0.45 0.3"))
    if len(world.surfaces.solids):
        write_stl(world.surfaces, folder / "surface.stl")
        mesh = _tags(mesh=_tags(uri=escape(str(folder / "surface.stl"))))
        still.append(_solid("surface", mesh, minus(world.surfaces.origin, origin), "0.4 0.5 0.35"))
    return _model("scenery", "".join(still)) + "".join(movers)


def _camera(name: str, camera: Camera) -> str:
    pose = (camera.x, camera.y, camera.z, *map(math.radians, (camera.roll, camera.pitch, camera.yaw)))
    lens = _tags(
        horizontal_fov=math.radians(camera.fov),
        image=_tags(width=camera.width, height=camera.height, format="R_FLOAT32"),
        clip=_tags(near=_NEAR, far=_FAR),
        visibility_mask=1,
    )
    body = _tags(pose=pose, update_rate=1 / FRAME_PERIOD, topic=f"/uav/depth/{name}", camera=lens)
    return f'<sensor name="{name}" type="depth_camera">{body}</sensor>'


def _inertial(mass: float, x: float, y: float, z: float) -> str:
    return _tags(inertial=_tags(mass=mass, inertia=_tags(ixx=x, iyy=y, izz=z)))


def _rotor(index: int, forward: int, left: int, turn: int) -> str:
    name, hidden = f"rotor_{index}", _tags(visibility_flags=_UNSEEN_BY_CAMERAS)
    blade = _visual("blade", _tags(box=_tags(size=(0.24, 0.02, 0.005))), "0.1 0.1 0.1", hidden)
    motor = _tags(
        robotNamespace="uav",
        jointName=f"{name}_joint",
        linkName=name,
        turningDirection="ccw" if turn > 0 else "cw",
        actuator_number=index,
        motorType="velocity",
        commandSubTopic="motor_speed",
        timeConstantUp=0.0125,
        timeConstantDown=0.025,
        maxRotVelocity=1100,
        motorConstant=_THRUST,
        momentConstant=_TORQUE,
        rotorDragCoefficient=8.06428e-5,
        rollingMomentCoefficient=1e-6,
        rotorVelocitySlowdownSim=10,
    )
    pose = _tags(pose=(_ARM * forward, _ARM * left, 0.06, 0, 0, 0))
    joint = _tags(parent="base_link", child=name, axis=_tags(xyz=(0, 0, 1)))
    return (
        f'<link name="{name}">{pose}{_inertial(0.005, 1e-6, 4.2e-5, 4.3e-5)}{blade}</link>'
        f'<joint name="{name}_joint" type="revolute">{joint}</joint>'
    ) + _plugin("multicopter-motor-model", "MulticopterMotorModel", motor)


def _controller(config: Config) -> str:
    rotors = (
        _tags(
            rotor=_tags(jointName=f"rotor_{index}_joint", forceConstant=_THRUST, momentConstant=_TORQUE, direction=turn)
        )
        for index, (_, _, turn) in enumerate(_ROTORS)
    )
    response = config.vehicle.response
    body = _tags(
        robotNamespace="uav",
        commandSubTopic="twist",
        comLinkName="base_link",
        velocityGain=(response.gain * _MASS,) * 3,  # it takes a force for each m/s
        attitudeGain=(2, 2, 0.6),
        angularRateGain=(0.4, 0.4, 0.25),
        maximumLinearAcceleration=(response.strongest, response.strongest, 3),
        rotorConfiguration="".join(rotors),
    )
    return _plugin("multicopter-control", "MulticopterVelocityControl", body)


def _quadrotor(config: Config, height: float, yaw: float) -> str:
    """It weighs the same whatever its size, and collides as the sphere that the other simulators judge."""
    hull = _tags(geometry=_tags(sphere=_tags(radius=config.vehicle.radius)))
    contacts = _tags(update_rate=1 / STEP, contact=_tags(collision="hull", topic="/uav/contact"))
    body = (
        _inertial(_MASS, 0.03, 0.03, 0.055),
        f'<collision name="hull">{hull}</collision><sensor name="bumper" type="contact">{contacts}</sensor>',
        _visual(
            "body", _tags(box=_tags(size=(0.3, 0.3, 0.08))), "0.9 0.1 0.1", _tags(visibility_flags=_UNSEEN_BY_CAMERAS)
        ),
        *(_camera(name, camera) for name, camera in config.cameras.fitted().items()),
    )
    odometry = _tags(dimensions=3, odom_topic="/uav/odom", odom_publish_frequency=2 / STEP)
    parts = (
        _tags(pose=(0, 0, height, 0, 0, yaw)),
        f'<link name="base_link">{"".join(body)}</link>',
        *(_rotor(index, *rotor) for index, rotor in enumerate(_ROTORS)),
        _controller(config),
        _plugin("odometry-publisher", "OdometryPublisher", odometry),
    )
    return f'<model name="uav">{"".join(parts)}</model>'


def write_world(config: Config, world: World, origin: Point, height: float, yaw: float, folder: Path) -> Path:
    """`origin` is odom's, in the world's frame. The vehicle starts `height` above it."""
    physics = _tags(max_step_size=STEP, real_time_factor=0)  # the bridge sets the pace
    sun = _tags(cast_shadows="false", diffuse=(0.9, 0.9, 0.9, 1), direction=(0.5, 0.3, -0.8))
    parts = (
        f'<physics name="physics" type="ignored">{physics}</physics>',
        _plugin("physics", "Physics"),
        _plugin("user-commands", "UserCommands"),
        _plugin("contact", "Contact"),
        _plugin("sensors", "Sensors", _tags(render_engine="ogre2")),
        _plugin("scene-broadcaster", "SceneBroadcaster") * config.gazebo.window,
        _tags(scene=_tags(ambient=(0.5, 0.5, 0.5, 1), background=(0.6, 0.75, 0.95, 1), shadows="false", grid="false")),
        f'<light type="directional" name="sun">{sun}</light>',
        _scenery(world, origin, folder),
        _quadrotor(config, height, yaw),
    )
    path = folder / "world.sdf"
    path.write_text('<sdf version="1.9"><world name="uavnav">\n' + "\n".join(parts) + "\n</world></sdf>\n", "utf-8")
    return path
