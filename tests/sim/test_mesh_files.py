import base64
import json
import os
import struct

import meshopt
import numpy as np
import pytest
import trimesh

from gridpatrol.errors import InputError
from gridpatrol.sim.mesh_files import read_mesh
from gridpatrol.sim.mesh_formats.scene_graph import Shape

BOX = trimesh.creation.box((2, 4, 6))
POINTS, FACES = BOX.vertices.astype("f4"), BOX.faces.astype("u4")
SQUARE = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], "f4")
TYPES = {"int8": 5120, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}


class Gltf:
    """Builds a file with one mesh of one primitive."""

    def __init__(self, points=POINTS, faces=FACES, **about_points):
        self.data, self.json = (
            b"",
            {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []},
        )
        self.primitive = {"attributes": {"POSITION": self.accessor(points, **about_points)}}
        if faces is not None:
            self.primitive["indices"] = self.accessor(faces.reshape(-1, 1))
        self.node = {"name": "box", "mesh": 0}
        self.json |= {"meshes": [{"primitives": [self.primitive]}], "nodes": [self.node]}

    def view(self, data):
        place = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)}
        self.json["bufferViews"].append(place)
        self.data += data + bytes(-len(data) % 4)
        return len(self.json["bufferViews"]) - 1

    def accessor(self, rows, **more):
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[rows.shape[1]]
        about = {"count": len(rows), "type": kind, "componentType": TYPES[rows.dtype.name]}
        self.json["accessors"].append({"bufferView": self.view(rows.tobytes()), **about, **more})
        return len(self.json["accessors"]) - 1

    def instances(self, **attributes):
        self.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}

    def save(self, path, uri=None):
        buffer = {"byteLength": len(self.data)}
        if path.suffix == ".gltf":
            buffer["uri"] = uri or "data:;base64," + base64.b64encode(self.data).decode()
        text = json.dumps({"buffers": [buffer], **self.json}).encode()
        if path.suffix == ".glb":
            text += b" " * (-len(text) % 4)
            chunks = struct.pack("<I4s", len(text), b"JSON") + text
            chunks += struct.pack("<I4s", len(self.data), b"BIN") + self.data
            text = struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
        path.write_bytes(text)
        return path


def corners_of(path):
    return np.concatenate([part.corners for part in read_mesh(path).parts])


def assert_is_the_box(path):
    corners = corners_of(path)
    assert trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners)).volume == pytest.approx(48, 0.01)
    np.testing.assert_allclose(np.abs(corners), np.abs(BOX.triangles), atol=0.001)


def test_draco_is_decoded(write):
    assert_is_the_box(write(trimesh.exchange.gltf.export_glb(BOX, extension_draco=True), "a.glb"))


@pytest.mark.parametrize("extension", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
def test_meshopt_is_decoded(tmp_path, extension):
    file = Gltf()
    for index, (rows, mode) in enumerate([(POINTS, "ATTRIBUTES"), (FACES.ravel(), "TRIANGLES")]):
        views = file.json["bufferViews"]
        packed = views[file.view(meshopt.encode_gltf_buffer(rows, mode))]
        layout = {"count": len(rows), "byteStride": rows.strides[0], "mode": mode}
        views[index] |= {"buffer": 1, "extensions": {extension: packed | layout}}
    file.json["extensionsRequired"] = [extension]
    assert_is_the_box(file.save(tmp_path / "a.glb"))


def test_quantized_and_sparse_positions_are_restored(tmp_path):
    points = (np.sign(POINTS) * 32767).astype("i2")
    file = Gltf(points * (np.arange(8) != 5)[:, None], normalized=True)
    file.json["accessors"][0]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": file.view(bytes([5])), "componentType": 5121},
        "values": {"bufferView": file.view(points[5].tobytes())},
    }
    file.node["scale"] = [1, 2, 3]
    assert_is_the_box(file.save(tmp_path / "a.gltf"))


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_a_strip_and_a_fan_cover_their_square(tmp_path, mode, order):
    file = Gltf(SQUARE[order], None)
    file.primitive["mode"] = mode
    normals = trimesh.triangles.cross(corners_of(file.save(tmp_path / "a.glb")))
    assert normals.tolist() == [[0, 0, 1], [0, 0, 1]]


def test_each_instance_is_scaled_turned_and_moved_inside_its_node(tmp_path):
    file = Gltf()
    file.node["translation"] = [0, 0, 100]
    file.instances(
        TRANSLATION=file.accessor(np.array([(10, 0, 0), (-10, 0, 0)], "f4")),
        ROTATION=file.accessor(np.array([(0, 0, 0, 127), (0, 0, 90, 90)], "i1"), normalized=True),
        SCALE=file.accessor(np.array([(1, 1, 1), (3, 1, 1)], "f4")),
    )
    boxes = corners_of(file.save(tmp_path / "a.glb")).reshape(2, -1, 3)
    np.testing.assert_allclose(boxes.max(axis=1), [(11, 2, 103), (-8, 3, 103)], atol=1e-6)


@pytest.mark.parametrize("name", ["my tower.glb", "my tower.gltf"])
def test_only_a_required_extension_that_may_change_the_triangles_is_refused(tmp_path, name):
    file = Gltf()
    harmless = [
        "KHR_texture_basisu",
        "EXT_texture_webp",
        "KHR_materials_unlit",
        "KHR_lights_punctual",
    ]
    file.json |= {"extensionsRequired": harmless, "extensionsUsed": ["ACME_mesh_notes"]}
    assert_is_the_box(file.save(tmp_path / name))
    file.json["extensionsRequired"] = [*harmless, "ACME_mesh_packing"]
    with pytest.raises(InputError, match=f"extension ACME_mesh_packing, .*gltfpack -i '.*{name}'"):
        read_mesh(file.save(tmp_path / name))


def test_a_side_file_is_found_under_a_name_that_is_not_utf8(tmp_path):
    folder, file = tmp_path / os.fsdecode(b"pyl\xf4ne"), Gltf()
    folder.mkdir()
    (side := folder / os.fsdecode(b"caf\xe9 1.bin")).write_bytes(file.data)
    path = file.save(folder / "a.gltf", "caf%E9%201.bin")
    assert_is_the_box(path)
    assert read_mesh(path).files == (path, side)


def test_a_file_that_is_cut_short_or_holds_itself_is_named(tmp_path, write):
    file = Gltf()
    with pytest.raises(InputError, match="cut short"):
        read_mesh(write(file.save(tmp_path / "a.glb").read_bytes()[:-9], "b.glb"))
    file.node["children"], file.json["scenes"] = [0], [{"nodes": [0]}]
    with pytest.raises(InputError, match="hold themselves"):
        read_mesh(file.save(tmp_path / "c.glb"))


OBJ = """mtllib absent.mtl
o tower
v 0 0 0
v 1 0 0
v 1 1 0
v 0 1 0
usemtl steel
f -4/1 -3/1 -2/1 \\
  -1/1
g left discs
  v\t0 0 5  # indented
usemtl Porzellan wei\xdf
f 1//1 2//1 -1//1
"""


def test_an_obj_part_goes_by_its_object_groups_and_material(write):
    steel, discs = read_mesh(write(OBJ.replace("\n", "\r\n").encode("cp1252"), "a.obj")).parts
    assert steel.names == ("tower", "steel")
    assert {"tower", "left discs", "discs", "Porzellan wei\ufffd"} < set(discs.names)
    assert steel.corners.tolist() == SQUARE[[(0, 1, 2), (0, 2, 3)]].tolist()
    assert discs.corners.tolist() == [[[0, 0, 0], [1, 0, 0], [0, 0, 5]]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("v 1 1 0", "v 1,5 1 0", "a.obj:5: .*decimal points"), ("f 1//1", "f 9//1", "among its 5")],
)
def test_a_mistake_in_an_obj_is_named(write, old, new, message):
    with pytest.raises(InputError, match=message):
        read_mesh(write(OBJ.replace(old, new), "a.obj"))


def gpu_instances(path):
    file = Gltf()
    file.instances(TRANSLATION=file.accessor(np.zeros((200_000, 3), "i1")))
    return file.save(path / "a.glb"), 2_400_000


def shared_mesh(path):
    file = Gltf(faces=np.tile(FACES, (1000, 1)))
    file.json["nodes"] *= 2000
    return file.save(path / "a.gltf"), 24_000_000


def shared_nodes(path):
    file = Gltf()
    file.json["nodes"] += [{"children": [index] * 10} for index in range(20)]
    return file.save(path / "a.glb"), 12 * 10**20


def collada_with(path, levels):
    """Each level shows the one below it ten times, and the lowest shows the box."""
    head, _, scene = trimesh.exchange.dae.export_collada(BOX).decode().partition("<library_visual")
    shown = scene[scene.index("<instance_geometry") : scene.index("</node>")]
    nodes = ""
    for level in range(levels):
        nodes += f'<node id="n{level}"><translate>0 0 1</translate>{shown}</node>'
        shown = f'<instance_node url="#n{level}"/>' * 10
    scene = scene[: scene.index("<instance_geometry")] + shown + scene[scene.index("</node>") :]
    (path / "a.dae").write_text(
        f"{head}<library_nodes>{nodes}</library_nodes><library_visual{scene}"
    )
    return path / "a.dae", 12 * 10**levels


def many_faces(path):
    (path / "a.obj").write_text("v 0 0 0\n" + "f 1 1 1\n" * 2_000_001)
    return path / "a.obj", 2_000_001


@pytest.mark.parametrize(
    "build", [gpu_instances, shared_mesh, shared_nodes, lambda p: collada_with(p, 9), many_faces]
)
def test_too_many_triangles_are_refused_before_any_is_made(tmp_path, monkeypatch, build):
    path, count = build(tmp_path)
    monkeypatch.setattr(Shape, "corners", property(lambda _: pytest.fail("it was decoded")))
    with pytest.raises(InputError, match=f"its {count:,} .*triangles are past the limit"):
        read_mesh(path)


def test_collada_instances_are_all_there(tmp_path):
    corners = corners_of(collada_with(tmp_path, 2)[0])
    assert (len(corners), corners[..., 2].max()) == (1200, 3 + 2)


def test_the_published_tension_tower_is_its_decoded_twin(real_data):
    packed, plain = (
        trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners_of(real_data / name)))
        for name in ("tower-mesh-tension/tower-meshopt.glb", "tower-mesh-tension/tower.glb")
    )
    assert packed.area == pytest.approx(plain.area, 0.001)
    np.testing.assert_allclose(packed.bounds, plain.bounds, atol=1e-4)
