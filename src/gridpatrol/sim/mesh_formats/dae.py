"""A COLLADA file, by the library that trimesh wraps: trimesh drops the names and the up axis."""

import io
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from gridpatrol.sim.mesh_formats.scene_graph import (
    MAX_BYTES,
    SceneGraph,
    SceneNode,
    Shape,
    check_triangles,
)
from gridpatrol.storage.files import read_bytes

_FACE_COUNT = re.compile(rb"<(?:triangles|polylist|polygons)\s[^<>]*?count=[\"'](\d+)")


def _shapes(instance: Any) -> Iterator[Shape]:
    geometry, materials = instance.geometry, {m.symbol: m.target for m in instance.materials}
    for primitive in geometry.primitives:
        faces = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
        if faces.vertex is not None and faces.vertex_index.shape[1:] == (3,):
            material = materials.get(primitive.material)
            names = (
                geometry.name,
                geometry.id,
                *(getattr(material, k, None) for k in ("name", "id")),
            )
            yield Shape(names, len(faces), partial(faces.vertex.take, faces.vertex_index, 0))


def read_collada(path: Path) -> SceneGraph:
    import collada

    @cache
    def converted(node: Any) -> SceneNode:
        instances = [child for child in node.children if hasattr(child, "geometry")]
        return SceneNode(
            names=(node.xmlnode.get("name"), node.id)[not node.xmlnode.get("name") :],
            shapes=[shape for instance in instances for shape in _shapes(instance)],
            children=[converted(child) for child in node.children if hasattr(child, "children")],
            pose=node.matrix,
        )

    data = read_bytes(path, MAX_BYTES)
    check_triangles(path, sum(map(int, _FACE_COUNT.findall(data))), is_whole=False)
    document = collada.Collada(io.BytesIO(data), ignore=[collada.common.DaeUnsupportedError])
    root, about = SceneNode(children=list(map(converted, document.scene.nodes))), document.assetInfo
    return SceneGraph(root, about.unitmeter or 1.0, (about.upaxis or "y")[0].lower())
