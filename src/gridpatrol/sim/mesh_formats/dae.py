"""Reading a COLLADA file with pycollada, since trimesh drops the names and the up axis."""

import io
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from gridpatrol.sim.mesh_formats.scene_graph import SceneGraph, SceneNode, Shape, check_triangles

_FACE_COUNT = re.compile(rb"<(?:triangles|polylist|polygons)\s[^<>]*?count=[\"'](\d+)")


def _shapes(instance: Any) -> Iterator[Shape]:
    geometry, materials = instance.geometry, {m.symbol: m.target for m in instance.materials}
    for primitive in geometry.primitives:
        faces = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
        if faces.vertex is not None and faces.vertex_index.shape[1:] == (3,):
            material = materials.get(primitive.material)
            material_names = getattr(material, "name", None), getattr(material, "id", None)
            names = geometry.name, geometry.id, *material_names
            yield Shape(names, len(faces), partial(faces.vertex.take, faces.vertex_index, 0))


def read_collada(path: Path, data: bytes) -> SceneGraph:
    import collada

    @cache
    def convert(node: Any) -> SceneNode:
        instances = [child for child in node.children if hasattr(child, "geometry")]
        return SceneNode(
            names=(name, node.id) if (name := node.xmlnode.get("name")) else (node.id,),
            shapes=[shape for instance in instances for shape in _shapes(instance)],
            children=[convert(child) for child in node.children if hasattr(child, "children")],
            pose=node.matrix,
        )

    check_triangles(path, sum(map(int, _FACE_COUNT.findall(data))), is_total=False)
    document = collada.Collada(io.BytesIO(data), ignore=[collada.common.DaeUnsupportedError])
    root, asset = SceneNode(children=list(map(convert, document.scene.nodes))), document.assetInfo
    return SceneGraph(root, asset.unitmeter or 1.0, (asset.upaxis or "y")[0].lower())
