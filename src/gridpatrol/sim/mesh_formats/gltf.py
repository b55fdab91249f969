"""Reading the geometry and the names in a glTF 2.0 file.

trimesh does not check extensions. It drops instances, ignores `normalized` and sparse values and
decodes everything before it can be counted, so the accessors are read here.
"""

import base64
import json
import re
import shlex
import struct
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from scipy.spatial.transform import Rotation

from gridpatrol.errors import InputError
from gridpatrol.sim.mesh_formats.scene_graph import MAX_BYTES, SceneGraph, SceneNode, Shape
from gridpatrol.storage.files import read_bytes

DRACO, INSTANCING = "KHR_draco_mesh_compression", "EXT_mesh_gpu_instancing"
MESHOPT, VISIBILITY = ("EXT_meshopt_compression", "KHR_meshopt_compression"), "KHR_node_visibility"
_SUPPORTED = {DRACO, INSTANCING, *MESHOPT, VISIBILITY, "KHR_mesh_quantization"}
# These change how a mesh looks or moves, or describe it, and leave its triangles alone.
_IGNORABLE = re.compile(
    r"[^_]+_(.*(texture|material|image|light|technique|animation|audio|physics|metadata|xmp).*"
    r"|blend|lod|mesh_features|instance_features|primitive_outline|interactivity|RTC"
    r"|node_(select|hover)ability|packing_.*)"
)
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_IDENTITY_TRS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}

Json = dict[str, Any]


def _extension(owner: Json, *names: str) -> Json:
    given = owner.get("extensions", {})
    return next((given[name] for name in names if name in given), {})


def _trs_matrices(translation: Any, rotation: Any, scale: Any, count: int = 1) -> np.ndarray:
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(rotation).as_matrix() * np.reshape(scale, (-1, 1, 3))
    poses[:, :3, 3] = translation
    return poses


def _dequantise(values: np.ndarray, accessor: Json) -> np.ndarray:
    if accessor.get("normalized") and values.dtype.kind != "f":
        return np.maximum(values / np.iinfo(_TYPES[accessor["componentType"]]).max, -1)
    return values


def _version_1_error(path: Path) -> InputError:
    command = shlex.join(["npx", "gltf-pipeline", "-i", str(path), "-o", "converted.glb"])
    return InputError(f"{path}: it is glTF 1, and only glTF 2 is read. Convert it: {command}")


def _parse(path: Path, content: bytes) -> tuple[Json, memoryview]:
    """Split a file into its JSON and a GLB's binary chunk. Refuse what cannot be read."""
    text = data = memoryview(content)
    if data[:4] == b"glTF":
        version, length, text_length = struct.unpack_from("<3I", data, 4)
        if version == 1:
            raise _version_1_error(path)
        if length > len(data):
            raise InputError(f"{path}: it is cut short, at {len(data):,} of {length:,} bytes.")
        text, data = data[20 : 20 + text_length], data[28 + text_length :]
    document = json.loads(str(text, "utf-8-sig", "surrogateescape").rstrip("\0"))
    if str(document.get("asset", {}).get("version", 2)).startswith("1"):
        raise _version_1_error(path)
    required = document.get("extensionsRequired", [])
    if unknown := [n for n in required if n not in _SUPPORTED and not _IGNORABLE.fullmatch(n)]:
        command = ["npx", "gltfpack", "-i", str(path), "-o", "converted.glb", "-noq", "-kn", "-km"]
        raise InputError(
            f"{path}: it requires the glTF extension {', '.join(unknown)}, which cannot be read. "
            f"Export it without that, or try to convert it: {shlex.join(command)}"
        )
    return document, data


class _Buffers:
    """A glTF's binary data, each piece read and decompressed when it is first needed."""

    def __init__(self, path: Path, document: Json, chunk: memoryview) -> None:
        self._path, self._document, self._chunk = path, document, chunk
        self._buffer, self.view = cache(self._read_buffer), cache(self._read_view)
        self.accessor = cache(self._read_accessor)

    def side_files(self) -> dict[int, Path]:
        """The external buffers' files, by index, without meshopt's unused fallback buffers."""
        found = {}
        for index, buffer in enumerate(self._document.get("buffers", [])):
            uri = buffer.get("uri", "data:")
            if uri.startswith("data:") or _extension(buffer, *MESHOPT).get("fallback"):
                continue
            file = found[index] = self._path.parent / unquote(uri, errors="surrogateescape")
            if ".." in file.parts or not file.is_relative_to(self._path.parent):
                raise InputError(f'{self._path}: its buffer "{uri}" must lie in its own folder.')
        return found

    def _read_buffer(self, index: int) -> memoryview:
        if file := self.side_files().get(index):
            return memoryview(read_bytes(file, MAX_BYTES))
        uri = self._document["buffers"][index].get("uri")
        return memoryview(base64.b64decode(uri.partition(",")[2])) if uri else self._chunk

    def _check_size(self, size_bytes: int) -> None:
        if size_bytes > MAX_BYTES:
            raise InputError(f"{self._path}: it unpacks past the limit of {MAX_BYTES:,} bytes.")

    def _read_view(self, index: int) -> memoryview:
        view = self._document["bufferViews"][index]
        stored = (packed := _extension(view, *MESHOPT)) or view
        data = self._buffer(stored["buffer"])[stored.get("byteOffset", 0) :][: stored["byteLength"]]
        if len(data) < stored["byteLength"]:
            raise InputError(f"{self._path}: its buffer {stored['buffer']} is cut short.")
        if not packed:
            return data
        import meshopt

        layout = packed["count"], packed["byteStride"], packed["mode"], packed.get("filter")
        self._check_size(packed["count"] * packed["byteStride"])
        return memoryview(meshopt.decode_gltf_buffer(bytes(data), *layout).tobytes())

    def _array(self, source: Json, shape: tuple[int, int], component_type: int) -> np.ndarray:
        kind = np.dtype(_TYPES[component_type])
        if "bufferView" not in source:
            self._check_size(8 * shape[0] * shape[1])
            return np.zeros(shape, kind)
        view = self._document["bufferViews"][source["bufferView"]]
        strides = view.get("byteStride") or shape[1] * kind.itemsize, kind.itemsize
        data = self.view(source["bufferView"])
        return np.ndarray(shape, kind, data, source.get("byteOffset", 0), strides)

    def _read_accessor(self, index: int) -> np.ndarray:
        accessor = self._document["accessors"][index]
        width, kind = _WIDTHS[accessor["type"]], accessor["componentType"]
        values = self._array(accessor, (accessor["count"], width), kind)
        if sparse := accessor.get("sparse"):
            count, rows, values = sparse["count"], sparse["indices"], values.copy()
            changed = self._array(rows, (count, 1), rows["componentType"]).ravel()
            values[changed] = self._array(sparse["values"], (count, width), kind)
        return _dequantise(values, accessor)


def _decode_triangles(document: Json, buffers: _Buffers, primitive: Json) -> np.ndarray:
    position, mode = primitive["attributes"]["POSITION"], primitive.get("mode", _TRIANGLES)
    if draco := _extension(primitive, DRACO):
        import DracoPy

        mesh = DracoPy.decode(bytes(buffers.view(draco["bufferView"])))
        return _dequantise(np.asarray(mesh.points), document["accessors"][position])[mesh.faces]
    points = buffers.accessor(position)
    if "indices" in primitive:
        points = points[buffers.accessor(primitive["indices"]).ravel()]
    if mode == _TRIANGLES:
        return points[: len(points) // 3 * 3].reshape(-1, 3, 3)
    faces = np.arange(len(points) - 2)[:, None] + np.arange(3)
    if mode == _FAN:
        faces[:, 0] = 0
    else:  # every other triangle of a strip is wound backwards
        faces[1::2] = faces[1::2, ::-1]
    return points[faces]


def _triangle_count(document: Json, primitive: Json) -> int:
    mode, position = primitive.get("mode", _TRIANGLES), primitive["attributes"].get("POSITION")
    if position is None or mode not in (_TRIANGLES, _STRIP, _FAN):
        return 0
    count = document["accessors"][primitive.get("indices", position)]["count"]
    return max(count // 3 if mode == _TRIANGLES else count - 2, 0)


def _unique_namer() -> Callable[[str], str]:
    """Make a function that gives `disc`, `disc_1` and so on, so a pattern can pick one."""
    from trimesh.util import unique_name

    taken, counts = set[str](), dict[str, int]()

    def name(wanted: str) -> str:
        taken.add(found := unique_name(str(wanted), taken, counts))
        return found

    return name


def read_gltf(path: Path, data: bytes) -> SceneGraph:
    document, chunk = _parse(path, data)
    buffers, node_name, shape_name = (
        _Buffers(path, document, chunk),
        _unique_namer(),
        _unique_namer(),
    )
    nodes, materials = document.get("nodes", []), document.get("materials", [])
    node_names = [node_name(node.get("name", index)) for index, node in enumerate(nodes)]

    def shape_of(mesh: Json, primitive: Json) -> Shape:
        material = materials[primitive["material"]].get("name") if "material" in primitive else None
        names = shape_name(mesh.get("name", "GLTF")), material, mesh.get("name")
        count = _triangle_count(document, primitive)
        return Shape(names, count, partial(_decode_triangles, document, buffers, primitive))

    meshes = [[shape_of(m, p) for p in m["primitives"]] for m in document.get("meshes", [])]

    def instance_poses(attributes: Json, count: int) -> np.ndarray:
        given = {
            k: buffers.accessor(attributes[k.upper()])
            for k in _IDENTITY_TRS
            if k.upper() in attributes
        }
        return _trs_matrices(**_IDENTITY_TRS | given, count=count)

    @cache
    def node_at(index: int) -> SceneNode:
        node = nodes[index]
        if not _extension(node, VISIBILITY).get("visible", True):
            return SceneNode()
        attributes = _extension(node, INSTANCING).get("attributes", {})
        count = max((document["accessors"][a]["count"] for a in attributes.values()), default=1)
        return SceneNode(
            names=(node_names[index], node.get("name")),
            shapes=meshes[node["mesh"]] if "mesh" in node else (),
            children=[node_at(child) for child in node.get("children", ())],
            pose=np.reshape(node["matrix"], (4, 4)).T
            if "matrix" in node
            else _trs_matrices(*(node.get(key, default) for key, default in _IDENTITY_TRS.items()))[
                0
            ],
            instances=count,
            instance_poses=partial(instance_poses, attributes, count),
        )

    if scenes := document.get("scenes"):
        roots = scenes[document.get("scene", 0)].get("nodes", [])
    else:
        roots = sorted(set(range(len(nodes))).difference(*(n.get("children", ()) for n in nodes)))
    root = SceneNode(children=[node_at(index) for index in roots])
    return SceneGraph(root, up="y", side_files=list(buffers.side_files().values()))
