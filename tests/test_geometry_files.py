"""Meshes, clouds, maps and terrain are read to the right place, and a damaged file gets one clear line."""

import json
import math
import os
import struct
import subprocess
import sys
from pathlib import Path

import laspy
import numpy as np
import pytest
import tifffile
import trimesh
from PIL import Image
from pypcd4 import Encoding, PointCloud

from uav_core.errors import UavnavError
from uav_sim.geometry_files import clouds, obj, obstacle_for_file, read_geometry

SHARED = Path(__file__).parents[2] / "shared" / "worlds"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared worlds are absent")
SURVEY = np.array([770_550.123, 6_277_500.456, 20.789])
TRIANGLE = "v 1 2 3\nv 4 2 3\nv 1 6 3\nf 1 2 3\n"
BALL = trimesh.creation.icosphere(1).apply_translation((1, 2, 3))
POINTS = np.random.default_rng(0).integers(-9, 9, (300, 3)) * 0.2 + 0.1  # at the centres of cells
SHADES = np.random.default_rng(0).integers(0, 256, (20, 30), np.uint8)
MESHES = ("a.ply", "text.ply", "a.obj", "a.stl", "text.stl", "a.glb", "a.dae")
CLOUDS = ("c.las", "c.laz", "c.ply", "ascii.pcd", "binary.pcd", "binary_compressed.pcd")
RASTERS = ("t.png", "t.tif")


def read(path, shape, **keys):
    return read_geometry({"shape": shape, "file": path.name, **keys}, path.parent)


def read_directly(path):
    return read_geometry(obstacle_for_file(path), path.parent)


def write(path, contents):
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def write_ply(path, vertices, faces=(), text=False):
    header = f"ply\nformat {'ascii' if text else 'binary_little_endian'} 1.0\nelement vertex {len(vertices)}\n"
    header += "".join(f"property double {axis}\n" for axis in "xyz")
    header += f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    if text:
        rows = [*np.asarray(vertices).tolist(), *([len(face), *face] for face in faces)]
        return write(path, header + "".join(" ".join(map(str, row)) + "\n" for row in rows))
    lists = b"".join(struct.pack(f"<B{len(face)}i", len(face), *face) for face in faces)
    return write(path, header.encode() + np.asarray(vertices, "<f8").tobytes() + lists)


def write_cloud(path, points):
    if path.suffix == ".ply":
        return write_ply(path, points)
    if path.suffix == ".pcd":
        PointCloud.from_xyz_points(points).save(path, Encoding(path.stem))
        return path
    las = laspy.create(point_format=6)
    las.header.offsets, las.header.scales = np.floor(points.min(axis=0)), [0.001] * 3
    las.x, las.y, las.z = points.T
    las.write(path)
    return path


def write_geotiff(path, heights, keys=(), scale=(10, 20, 0), tie=(0, 0, 0, 1000, 2000, 0), tags=(), **options):
    directory = [1, 1, 0, len(keys)] + [n for key, value in dict(keys).items() for n in (key, 0, 1, value)]
    tags = [(34735, "H", len(directory), directory), *tags]
    if scale:
        tags += [(33550, "d", 3, scale), (33922, "d", 6, tie)]
    tifffile.imwrite(path, heights, extratags=tags, **options)
    return path


def write_map(folder, pixels, image="m.pgm", **keys):
    Image.fromarray(np.asarray(pixels, np.uint8)).save(folder / image)
    keys = {"image": image, "resolution": 1, "origin": [0, 0, 0], "free_thresh": 0.196, **keys}
    return write(folder / "m.yaml", "\ufeff" + "".join(f"{key}: {value}\r\n" for key, value in keys.items()))


def write_dae(path, asset="", source="#g"):
    return write(
        path,
        f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1"><asset>{asset}</asset>
        <library_materials><material id="m"><instance_effect url="#missing"/></material></library_materials>
        <library_geometries><geometry id="g"><mesh>
        <source id="p"><float_array id="a" count="12">0 0 0 1 0 0 1 2 0 0 2 0</float_array>
        <technique_common><accessor source="#a" count="4" stride="3"><param name="X" type="float"/>
        <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
        <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
        <polylist count="1"><input semantic="VERTEX" source="#v" offset="0"/><vcount>4</vcount><p>0 1 2 3</p></polylist>
        </mesh></geometry></library_geometries>
        <library_visual_scenes><visual_scene id="s"><node><translate>10 0 0</translate>
        <node><scale>2 2 2</scale><instance_geometry url="{source}"/></node></node></visual_scene>
        </library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>""",
    )


def sample(folder, name):
    """A good file of this name, and its shape."""
    path = folder / name
    if name in CLOUDS:
        return write_cloud(path, POINTS), "cloud"
    if name == "t.png":
        Image.fromarray(SHADES).save(path)
    elif name == "t.tif":
        write_geotiff(path, SHADES.astype("f4"), compression="lzw", rowsperstrip=4)
    elif name == "text.ply":
        write_ply(path, BALL.vertices, BALL.faces.tolist(), text=True)
    else:
        write(path, BALL.export(file_type="stl_ascii" if name == "text.stl" else path.suffix[1:]))
    return path, "terrain" if name in RASTERS else "mesh"


def bounds(geometry):
    return np.r_[geometry.vertices.min(axis=0), geometry.vertices.max(axis=0)]


def area(geometry):
    return trimesh.triangles.area(geometry.vertices[geometry.faces]).sum()


def cells(blocks, cell):
    edges = np.rint(blocks / cell).astype(int).tolist()
    assert all(x1 == x0 + 1 and y1 == y0 + 1 for x0, y0, _, x1, y1, _ in edges)
    return sorted((x, y, z) for x, y, z0, _, _, z1 in edges for z in range(z0, z1))


def cover(walls, points):
    """How many walls hold each point."""
    dx, dy = (np.asarray(points)[:, None] - walls[:, :2]).transpose(2, 0, 1)
    cos, sin = np.cos(walls[:, 4]), np.sin(walls[:, 4])
    return ((abs(dx * cos + dy * sin) < walls[:, 2] / 2) & (abs(dy * cos - dx * sin) < walls[:, 3] / 2)).sum(axis=1)


def refusal(path, shape=None, **keys):
    with pytest.raises(UavnavError) as caught:
        read(path, shape, **keys) if shape else read_directly(path)
    message = str(caught.value)
    assert path.name in message and "\n" not in message
    return message


@pytest.mark.parametrize("name", MESHES)
def test_each_mesh_format_gives_the_same_triangles(tmp_path, name):
    path = sample(tmp_path, name)[0].rename(tmp_path / name.upper())
    mesh = read(path, "mesh", up="z")
    assert mesh.vertices.dtype == np.float64 and mesh.faces.dtype == np.int32
    assert mesh.blocks.shape == (0, 6) and mesh.walls.shape == (0, 7)
    np.testing.assert_allclose(mesh.vertices[mesh.faces], BALL.triangles, atol=1e-5)


def test_survey_coordinates_lose_nothing(tmp_path):
    vertices = SURVEY + np.eye(3) / 7
    lines = "".join(f"v {x} {y} {z}\n" for x, y, z in vertices.tolist())
    for path in (
        write_ply(tmp_path / "a.ply", vertices, [[0, 1, 2]]),
        write_ply(tmp_path / "b.ply", vertices, [[0, 1, 2]], text=True),
        write(tmp_path / "a.obj", lines + "f 1 2 3"),
    ):
        assert (read(path, "mesh").vertices == vertices).all()
    blocks = read(write_cloud(tmp_path / "c.laz", vertices), "cloud", cell="0.1").blocks
    assert cells(blocks, 0.1) == sorted(map(tuple, np.floor(vertices / 0.1)))


@pytest.mark.parametrize("batch", [1, 20, 10_000])
def test_obj_as_exporters_write_it(tmp_path, monkeypatch, batch):
    monkeypatch.setattr(obj, "_BATCH", batch)
    text = (
        "\ufeffv 0 0 0 1 0 0\nv\t2 0 0\n  v 2 1 0 # remark\nv 0 1 0\nvt 0 0\nvn 0 0 1\nmtllib none.mtl\n"
        "f -4/1/1 -3/1/1 \\\n-2/1/1 -1/1/1\no next\nv nan 0 0\nv 0 0 5\nv 1 0 5\nv 0 1 5\nf -3//1 -2//1 8//1\n"
    )
    mesh = read(write(tmp_path / "a.obj", text.replace("\n", "\r\n")), "mesh")
    assert mesh.faces.tolist() == [[0, 1, 2], [0, 2, 3], [4, 5, 6]]
    assert area(mesh) == 2.5


def test_a_text_stl_may_be_named_in_any_encoding(tmp_path):
    text = BALL.export(file_type="stl_ascii").replace("solid", "solid Gebäude")
    assert len(read(write(tmp_path / "a.stl", text.encode("latin-1")), "mesh").faces) == 80


def test_ply_polygons(tmp_path):
    vertices = [[0, 0, 0], [2, 0, 0], [2, 1, 0], [0, 1, 0], [0, 0, 1.0]]
    assert area(read(write_ply(tmp_path / "a.ply", vertices, [[0, 1, 2, 3]]), "mesh")) == 2
    mixed = [[0, 1, 2, 3], [0, 1, 4]]
    assert area(read(write_ply(tmp_path / "a.ply", vertices, mixed, text=True), "mesh")) == 3
    assert "different sizes" in refusal(write_ply(tmp_path / "a.ply", vertices, mixed), "mesh")


def test_glb_nodes_are_applied_and_y_is_up_only_when_it_is_given_directly(tmp_path):
    scene = trimesh.Scene()
    shift = trimesh.transformations.translation_matrix
    scene.add_geometry(trimesh.creation.box((2, 2, 2)), "a", "box", transform=shift((0, 5, 0)))
    scene.graph.update("b", "a", matrix=shift((10, 0, 0)), geometry="box")
    path = write(tmp_path / "a.glb", scene.export(file_type="glb"))
    assert bounds(read(path, "mesh")).tolist() == [-1, 4, -1, 11, 6, 1]
    assert bounds(read_directly(path)).tolist() == [-1, -1, 4, 11, 1, 6]


def test_compressed_glb_is_refused(tmp_path):
    header = json.dumps({"extensionsRequired": ["KHR_draco_mesh_compression"]}).encode()
    data = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(header), len(header), b"JSON") + header
    assert "draco" in refusal(write(tmp_path / "a.glb", data))


def test_collada_axis_and_unit_hold_unless_they_are_given(tmp_path):
    assert bounds(read(write_dae(tmp_path / "a.dae"), "mesh")).tolist() == [10, 0, 0, 12, 4, 0]
    path = write_dae(tmp_path / "a.dae", '<unit name="half" meter="0.5"/><up_axis>Y_UP</up_axis>')
    assert bounds(read(path, "mesh")).tolist() == [5, 0, 0, 6, 0, 2]
    assert bounds(read(path, "mesh", up="z")).tolist() == [5, 0, 0, 6, 2, 0]
    assert bounds(read(path, "mesh", scale="1")).tolist() == [10, 0, 0, 12, 0, 4]
    assert "nowhere" in refusal(write_dae(path, source="#nowhere"))


@pytest.mark.parametrize(("size", "up"), [((300, 6, 500), "y"), ((300, 500, 6), None), ((200, 1, 120), None)])
def test_a_place_on_its_side_is_stood_up_only_when_it_is_given_directly(tmp_path, size, up):
    path = write(tmp_path / "a.stl", trimesh.creation.box(size).export(file_type="stl"))
    assert obstacle_for_file(path).get("up") == up
    assert tuple(2 * bounds(read(path, "mesh"))[3:]) == size


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"up": "y"}, (1, -3, 2)),
        ({"up": "-y"}, (1, 3, -2)),
        ({"up": "X"}, (-3, 2, 1)),
        ({"up": "-x"}, (3, 2, -1)),
        ({"up": "-z"}, (1, -2, -3)),
        ({"scale": "2"}, (2, 4, 6)),
        ({"scale": ["1", "10", "100"], "up": "y"}, (1, -300, 20)),
        ({"yaw": "90", "at": ["10", "20"]}, (8, 21, 3)),
        ({"roll": "90", "pitch": "90"}, (2, -3, -1)),
        ({"origin": ["1", "2", "3"], "scale": "7", "yaw": "33", "at": ["5", "6", "7"]}, (5, 6, 7)),
    ],
)
def test_placement(tmp_path, keys, expected):
    assert tuple(read(write(tmp_path / "a.obj", TRIANGLE), "mesh", **keys).vertices[0]) == expected


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"cell": "1"}, "unknown key 'cell'"),
        ({"shape": "map", "roll": "1"}, "unknown key 'roll'"),
        ({"up": "w"}, "up: "),
        ({"scale": "0"}, "scale: "),
        ({"at": ["1"]}, "at: "),
        ({"yaw": None}, "yaw: "),
        ({"file": None}, "file: "),
        ({"shape": "cloud"}, "must end in one of: .las"),
        ({"scale": "1e6", "origin": ["99", "0"]}, "beyond the limit"),
    ],
)
def test_bad_keys(tmp_path, keys, words):
    write(tmp_path / "a.obj", TRIANGLE)
    with pytest.raises(UavnavError, match=words):
        read_geometry({"shape": "mesh", "file": "a.obj", **keys}, tmp_path)


@pytest.mark.parametrize("name", CLOUDS)
def test_each_cloud_format_fills_the_same_cells(tmp_path, name):
    blocks = read(*sample(tmp_path, name)).blocks
    assert cells(blocks, 0.2) == sorted(set(map(tuple, np.floor(POINTS / 0.2))))


@pytest.mark.parametrize("seed", range(10))
def test_blocks_are_the_placed_points_cells_in_the_fewest_runs(tmp_path, seed):
    random = np.random.default_rng(seed)
    points, cell = random.normal(size=(random.integers(1, 2000), 3)), random.uniform(0.1, 2)
    angles, at = random.uniform(-180, 180, 3), random.uniform(-50, 50, 3).tolist()
    keys = dict(zip(("roll", "pitch", "yaw"), angles))
    blocks = read(write_ply(tmp_path / "c.ply", points), "cloud", cell=cell, at=at, **keys).blocks
    turn = trimesh.transformations.euler_matrix(*np.radians(angles))[:3, :3]
    expected = set(map(tuple, np.floor((points @ turn.T + at) / cell)))
    assert cells(blocks, cell) == sorted(expected)
    assert len(blocks) == sum((x, y, z - 1) not in expected for x, y, z in expected)


def test_points_with_no_return_are_skipped(tmp_path):
    path = write_cloud(tmp_path / "binary.pcd", np.array([[np.nan] * 3, [0.5, -0.5, 1.5], [0, np.inf, 0]]))
    assert read(path, "cloud", cell="1").blocks.tolist() == [[0, -1, 1, 1, 0, 2]]
    assert "finite" in refusal(write_cloud(path, np.full((3, 3), np.nan)))


@pytest.mark.parametrize(("density", "cell"), [(300, 0.2), (25, 0.5), (5, 1.0)])
def test_a_cloud_given_directly_gets_a_cell_to_suit_and_is_read_once(tmp_path, monkeypatch, density, cell):
    path = write_ply(tmp_path / "c.ply", np.random.default_rng(0).uniform(0, (10, 10, 0.1), (100 * density, 3)))
    fields = obstacle_for_file(path)
    assert fields == {"shape": "cloud", "file": "c.ply", "cell": cell}
    with monkeypatch.context() as patch:
        patch.setitem(clouds.READERS, ".ply", None)
        moved = read_geometry(fields | {"at": [100, 0]}, tmp_path).blocks
    assert len(moved) * cell**2 > 95
    assert read_geometry(fields, tmp_path).blocks.max() == pytest.approx(10)


@pytest.mark.parametrize("seed", range(10))
def test_walls_cover_each_cell_that_is_not_free_once(tmp_path, seed):
    random = np.random.default_rng(seed)
    pixels = random.choice([0, 205, 254], random.integers(1, 20, 2))
    map_yaw, yaw = random.uniform(-3, 3, 2)
    path = write_map(tmp_path, pixels, resolution=0.25, origin=f"[3, -2, {map_yaw}]")
    walls = read(path, "map", yaw=math.degrees(yaw), at=[7, 8, 1], scale=[2, 2, 1], height="2.5").walls
    rows, columns = np.indices(pixels.shape).reshape(2, -1)
    in_map = (columns + 0.5 + 1j * (len(pixels) - rows - 0.5)) * 0.25 * np.exp(1j * map_yaw) + (3 - 2j)
    centres = 2 * in_map * np.exp(1j * yaw) + (7 + 8j)
    assert (cover(walls, np.c_[centres.real, centres.imag]) == (pixels.ravel() != 254)).all()
    assert (walls[:, 2] * walls[:, 3]).sum() == pytest.approx((pixels != 254).sum() * 0.25)
    assert (walls[:, 5:] == (1, 2.5)).all()


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [1, 1, 1, 0]),
        ({"free_thresh": 0.25}, [1, 1, 0, 0]),
        ({"negate": 1}, [0, 0, 1, 1]),
        ({"negate": "true", "mode": "scale"}, [0, 0, 1, 1]),
        ({"mode": "raw"}, [0, 1, 1, 1]),
    ],
)
def test_map_modes(tmp_path, keys, expected):
    walls = read(write_map(tmp_path, [[0, 30, 205, 255]], **keys), "map").walls
    assert cover(walls, [(x + 0.5, 0.5) for x in range(4)]).tolist() == expected


def test_map_colours_and_merging(tmp_path):
    pixels = [[[255, 255, 255, 255], [255, 255, 255, 0], [255, 255, 0, 255]]] * 4
    assert read(write_map(tmp_path, pixels, "m.png"), "map").walls.tolist() == [[2, 2, 2, 4, 0, 0, 3]]
    assert read(write_map(tmp_path, [[255]]), "map").walls.shape == (0, 7)


def test_bad_maps(tmp_path):
    assert "resolution: " in refusal(write_map(tmp_path, SHADES, resolution=0))
    assert "must be equal" in refusal(write_map(tmp_path, SHADES, origin=[0, 0, 1]), "map", scale=[1, 2, 1])
    path, image = write_map(tmp_path, SHADES), tmp_path / "m.pgm"
    assert "upright" in refusal(path, "map", up="y")
    write(image, image.read_bytes()[:-1])
    assert "m.pgm: damaged, cut short" in refusal(path)
    for side in (11_000, 900_000):
        write(image, f"P5 {side} {side} 255 ")
        assert "limit" in refusal(path)


def test_files_given_directly(tmp_path):
    description = write_map(tmp_path, SHADES, "floor.png")
    world = write(tmp_path / "floor.yaml", "bounds: [0, 0, 1, 1]")
    for path in (description, tmp_path / "floor.png"):
        assert obstacle_for_file(path) == {"shape": "map", "file": "m.yaml"}
    for path in (world, write(tmp_path / "bad.yaml", "["), tmp_path / "missing.yaml", Path("forest")):
        assert obstacle_for_file(path) is None
    assert obstacle_for_file(sample(tmp_path, "t.png")[0])["shape"] == "terrain"
    assert "no map YAML" in refusal(write(tmp_path / "alone.pgm", b"P5 1 1 255 \0"))


@pytest.mark.parametrize("name", ["a.png", "a.pgm", "a.tif"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_height_images(tmp_path, name, dtype):
    path, white = tmp_path / name, np.iinfo(dtype).max
    Image.fromarray(np.array([[white, 0, 0], [0, 0, white // 5]], dtype)).save(path)
    ground = read(path, "terrain", size=["40", "30"], height="10")
    assert ground.vertices.tolist() == [[0, 30, 10], [20, 30, 0], [40, 30, 0], [0, 0, 0], [20, 0, 0], [40, 0, 2]]
    assert area(read(path, "terrain", cell="2", height="0.001")) == pytest.approx(8)
    assert "'height' is missing" in refusal(path, "terrain", cell="1")
    assert "'cell'" in refusal(path, "terrain", height="1")


@pytest.mark.parametrize(
    "options",
    [{}, {"compression": "lzw"}, {"compression": "zlib", "predictor": 3}, {"compression": "zstd", "tile": (16, 16)}],
)
def test_geotiff_with_a_hole(tmp_path, options):
    heights = np.arange(9, dtype="f4").reshape(3, 3) + 1500
    heights[0, 0] = -0.1
    ground = read_directly(write_geotiff(tmp_path / "a.tif", heights, tags=[(42113, "s", 0, "-0.1")], **options))
    assert len(ground.faces) == 7 and len(ground.vertices) == 8
    assert ground.vertices[[0, -1]].tolist() == [[1015, 1990, 1501], [1025, 1950, 1508]]


def test_geotiff_grids(tmp_path):
    path, heights = tmp_path / "a.tif", np.full((2, 2), 100, "i2")
    assert bounds(read_directly(write_geotiff(path, heights, {1025: 2}))).tolist() == [1000, 1980, 100, 1010, 2000, 100]
    in_feet = read_directly(write_geotiff(path, heights, {1025: 2, 3076: 9002, 4099: 9001}))
    np.testing.assert_allclose(in_feet.vertices[0], (304.8, 609.6, 100))
    turned = [(34264, "d", 16, (0, 2, 0, 50, 4, 0, 0, 60, 0, 0, 0, 0, 0, 0, 0, 1))]
    assert read_directly(write_geotiff(path, heights, scale=None, tags=turned)).vertices[1].tolist() == [51, 66, 100]
    # At 60 degrees north, a degree is 55.800 km east and 111.412 km north.
    write_geotiff(path, heights, {1024: 2}, (0.001, 0.001, 0), (1, 1, 0, 10, 60, 0))
    np.testing.assert_allclose(read_directly(path).vertices[1], (27.900, 55.706, 100), atol=0.001)
    assert "bands" in refusal(write_geotiff(path, np.zeros((5, 5, 3), "u1")))
    assert "no three" in refusal(write_geotiff(path, np.full((5, 5), np.nan)))


@pytest.mark.parametrize("name", MESHES + CLOUDS + RASTERS)
def test_a_missing_empty_foreign_or_truncated_file_gets_one_line(tmp_path, capfd, caplog, recwarn, name):
    path, _ = sample(tmp_path, name)
    data = path.read_bytes()
    recwarn.clear()
    caplog.clear()  # of what writing the sample said
    for size in np.linspace(1, len(data) - 30, 40).astype(int):
        if name != "a.obj":  # which has no counts
            refusal(write(path, data[:size]))
    refusal(write(path, data[: data.rindex(b"\n", 0, len(data) // 2 + 200) + 9] if name == "a.obj" else data[:90]))
    refusal(write(path, "<html>Not found</html>\n" * 20))
    assert "empty" in refusal(write(path, b""))
    path.unlink()
    assert "No such file" in refusal(path)
    path.mkdir()
    assert "folder" in refusal(path)
    assert capfd.readouterr() == ("", "") and not caplog.records and not recwarn


@pytest.mark.parametrize("text", [False, True])
def test_absurd_meshes(tmp_path, text):
    path = tmp_path / "a.ply"
    for face in ([0, 1, 3], [0, 1, -1]):
        assert "names a vertex" in refusal(write_ply(path, np.eye(3), [face], text))
    assert "finite" in refusal(write_ply(path, np.eye(3) * np.nan, [[0, 1, 2]], text))
    assert "beyond the limit" in refusal(write_ply(path, np.eye(3) * 3e7, [[0, 1, 2]], text))
    assert "shape: cloud" in refusal(write_ply(path, np.eye(3), text=text), "mesh")


@pytest.mark.parametrize("face", ["f 0 1 2", "f 1 2 4", "f -4 1 2", "f 1 2", "f", "f 1 2 x", "v 1 2", "v"])
def test_bad_obj_lines(tmp_path, face):
    refusal(write(tmp_path / "a.obj", f"{TRIANGLE}{face}\n"))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("a.ply", lambda data: data.replace(b"face 80", b"face 4000000000")),
        ("text.ply", lambda data: data.replace(b"face 80", b"face 7000000")),
        ("c.ply", lambda data: data.replace(b"vertex 300", b"vertex 4000000000")),
        ("binary.pcd", lambda data: data.replace(b"POINTS 300", b"POINTS 4000000000")),
        ("a.stl", lambda data: data[:80] + b"\xff" * 4 + data[84:]),
        ("c.laz", lambda data: data[:247] + b"\xff" * 4 + data[251:]),
    ],
)
def test_absurd_counts_are_refused_from_the_header(tmp_path, name, change):
    path, _ = sample(tmp_path, name)
    assert "more than the limit" in refusal(write(path, change(path.read_bytes())))


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.ply")
    assert "not an ordinary file" in refusal(tmp_path / "a.ply")


@pytest.mark.parametrize(("name", "module"), [("a.glb", "trimesh"), ("c.laz", "lazrs"), ("t.tif", "imagecodecs")])
def test_a_missing_library_is_left_for_the_command_to_explain(tmp_path, monkeypatch, name, module):
    path, shape = sample(tmp_path, name)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModuleNotFoundError, match=module):
        read(path, shape)


def test_importing_loads_no_heavy_library():
    code = "import sys, uav_sim.geometry_files; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"trimesh", "collada", "laspy", "pypcd4", "tifffile", "PIL", "numba"} & set(loaded)


@needs_shared
def test_the_shared_worlds_read():
    for path in SHARED.glob("*.ply"):
        assert obstacle_for_file(path) == {"shape": "mesh", "file": path.name}
        assert len(read_directly(path).faces) > 1000
    tile = SHARED / "originals" / "test_data_77055_627755_LA93_IGN69.laz"
    for path, cell in ((SHARED / "pines.laz", 0.2), (SHARED / "suburb.laz", 0.5), (tile, 0.5)):
        assert obstacle_for_file(path)["cell"] == cell
        assert len(read_directly(path).blocks) > 10_000
    walls = read_directly(SHARED / "house_map.pgm").walls
    assert len(walls) < 1000 and cover(walls, [(3.23, 1.18), (12.01, 12.01)]).tolist() == [0, 1]
    davos = read(SHARED / "originals" / "davosdorf.tif", "terrain")
    np.testing.assert_allclose(bounds(davos), (779508, 185535, 1535.92, 785088, 190475, 2843.08), atol=0.01)


@needs_shared
def test_the_mine_ends_up_level_though_its_file_says_that_z_is_up():
    path, level = SHARED / "originals" / "edgar_mine.dae", bounds(read(SHARED / "edgar.ply", "mesh"))
    for mine in (read(path, "mesh", up="y"), read_directly(path)):
        np.testing.assert_allclose(bounds(mine), level, atol=1e-4)
