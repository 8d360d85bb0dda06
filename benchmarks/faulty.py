"""Flights whose depth images are tampered with, between the simulator and perception."""

from collections import Counter, deque
from functools import partial

import numpy as np

from uav_sim.batch.simulator import BatchSim
from uav_sim.render import render_depth
from uav_sim.scene import build_scene
from uav_sim.world import make_world


class Tampered(BatchSim):
    """`tamper(images, flight, rotation, config)` gives the images that perception gets."""

    def __init__(self, config, *arguments, tamper, complaints):
        super().__init__(config.changed({"sim.render": True}), *arguments)
        self._tamper, perceive = tamper, self._cameras.perceive

        def noting(*given):
            problems = perceive(*given)
            complaints.update(problems.items())
            return problems

        self._cameras.perceive = noting

    def _shoot(self, flight):
        images, rotation = super()._shoot(flight)
        return self._tamper(images, flight, rotation, self.config), rotation


def tampering(tamper=None):
    """Options for `evaluate`, and the count of frames for each camera and cause that perception refused."""
    complaints = Counter()
    batch = partial(Tampered, tamper=tamper or (lambda images, *_: images), complaints=complaints)
    return {"vehicles": 1 if tamper else None, "make_batch": batch}, complaints


def without_returns(obstacles):
    """These shapes give no return at all. They must be in the world as well."""
    scene = build_scene([make_world("blank", (-99, -99, 99, 99), obstacles, 1, [], ground=False)])

    def tamper(images, flight, rotation, config):
        position = np.array([flight.body.x, flight.body.y, flight.body.z])
        for camera, image in zip(config.cameras.fitted().values(), images):
            depth = render_depth(scene, 0, camera, position, rotation)
            floor = render_depth(GROUND, 0, camera, position, rotation)
            image[(depth < 100) & (depth < floor)] = 0
        return images

    return tamper


GROUND = build_scene([make_world("ground", (-99, -99, 99, 99), [], 1, [])])


class Lie:
    """From step `first` on, one camera's image is `change(its images so far)`, the newest last."""

    def __init__(self, change, first, camera="front"):
        self.change, self.first, self.camera = change, first, camera

    def __call__(self, images, flight, _rotation, config):
        index = config.cameras.active.index(self.camera)
        if flight.steps == 0:
            self.images = deque(maxlen=30)
        if flight.steps <= self.first or self.change is not frozen:
            self.images.append(images[index])
        if flight.steps >= self.first:
            images[index] = self.change(self.images)
        return images


def frozen(images):
    return images[-1]


LIES = {
    "frozen": frozen,
    "saturated": lambda images: np.full_like(images[-1], 65.535),
    "saturated at 10 m": lambda images: np.full_like(images[-1], 10),
    "infinite": lambda images: np.full_like(images[-1], np.inf),
    "dead": lambda images: np.zeros_like(images[-1]),
    "millimetres as metres": lambda images: images[-1] * 1000,
    "tenths of a millimetre": lambda images: images[-1] * 10,
    "metres as millimetres": lambda images: np.minimum(images[-1], 65535).astype(np.uint16),
    "0.5 s late": lambda images: images[max(len(images) - 6, 0)],
    "1 s late": lambda images: images[max(len(images) - 11, 0)],
    "2 s late": lambda images: images[max(len(images) - 21, 0)],
}
