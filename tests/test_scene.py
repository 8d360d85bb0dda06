"""The true geometry in three dimensions: rays, distances and images, each against a slow and plain way."""

import numpy as np
import pytest
import trimesh

from support import state_at, world_with
from uav_core.jit import compiled
from uav_core.motion import Point
from uav_core.settings.cameras import Camera
from uav_sim.catalogue import load_world
from uav_sim.render import render_depth
from uav_sim.scene import FLOOR, NOTHING, SURFACE, build_scene, clearances, first_hit, touched
from uav_sim.shapes import box
from uav_sim.surfaces import build_surfaces

SHEET = (np.array([(5.0, -9, 0), (5, 9, 0), (5, 0, 20)]), np.array([(0, 1, 2)]))


@compiled
def cast(scene, start, ways):
    return np.array([first_hit(scene, 0, 0.0, start, Point(way[0], way[1], way[2]), 100.0) for way in ways])


@compiled
def touches(scene, start, end):
    return touched(scene, 0, start, end, (0.0, 0.1), 0.5)


def touching(world, start, end):
    return touches(build_scene([world]), Point(*map(float, start)), Point(*map(float, end)))


@pytest.mark.parametrize(
    "origin", [(0, 0, 0), (770_550, 6_277_500, 1500)], ids=["near the origin", "in a national grid"]
)
def test_distances_to_triangles_and_blocks_are_exact(origin):
    rng = np.random.default_rng(0)
    triangles = rng.uniform(-20, 20, (300, 1, 3)) + rng.normal(0, 1.5, (300, 3, 3))
    low, points = rng.uniform(-20, 20, (200, 3)), rng.uniform(-20, 20, (60, 3))
    mesh = (triangles.reshape(-1, 3) + origin, np.arange(900).reshape(-1, 3))
    surfaces = build_surfaces([mesh], [np.hstack((low + origin, low + origin + 0.5))])
    found = clearances(build_scene([world_with([], surfaces=surfaces, ground=False)]), points + origin, 50.0, False)
    for point, distance in zip(points, found):
        nearest = np.vstack(
            (trimesh.triangles.closest_point(triangles, np.tile(point, (300, 1))), np.clip(point, low, low + 0.5))
        )
        assert distance == pytest.approx(np.linalg.norm(nearest - point, axis=1).min(), abs=1e-5)


@pytest.mark.parametrize("family", ["woods", "overhangs", "tunnels"])
def test_each_pixel_is_its_rays_first_hit(family):
    scene, camera, rng = build_scene([load_world(family)]), Camera(width=48, height=32), np.random.default_rng(0)
    (fx, fy, cx, cy), (rows, columns) = camera.intrinsics(), np.indices((32, 48)).reshape(2, -1)
    rays = np.column_stack(((columns - cx) / fx, (rows - cy) / fy, np.ones(len(rows))))
    for _ in range(12):
        state = state_at(*rng.uniform((-25, -25, 1, -30, -30, -180), (25, 25, 18, 30, 30, 180)))
        eye = Point(*state.position + state.rotation @ camera.position())
        expected = cast(scene, eye, rays @ (state.rotation @ camera.rotation()).T)
        image = render_depth(scene, 0.0, camera, state.position, state.rotation)
        assert np.minimum(image.ravel(), 100) == pytest.approx(expected, abs=1e-3)


def test_the_sphere_is_judged_along_its_path_and_a_surface_is_solid_from_both_sides():
    world = world_with([], surfaces=build_surfaces([SHEET]))
    assert touching(world, (4, 0, 5), (6, 0, 5)) == touching(world, (6, 0, 5), (4, 0, 5)) == SURFACE
    assert touching(world, (4, 0, 5), (4.49, 0, 5)) == NOTHING
    assert touching(world, (0, 0, 0.6), (0, 0, 0.49)) == FLOOR


@pytest.mark.parametrize(("height", "contact"), [(4.79, NOTHING), (4.81, 0), (6.29, 0), (6.31, NOTHING)])
def test_a_raised_box_can_be_passed_above_and_below(height, contact):
    assert touching(world_with([box(5, 0, 0.4, 9, height=0.5, base=5.3)]), (4, 0, height), (6, 0, height)) == contact
