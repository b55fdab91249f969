"""Reading an STL file, binary or text. Each solid of a text file is a part."""

import codecs
import io
from pathlib import Path

from gridpatrol.sim.mesh_formats.scene_graph import SceneGraph, SceneNode, Shape, check_triangles

HEADER_BYTES, FACET_BYTES = 84, 50


def read_stl(path: Path, data: bytes) -> SceneGraph:
    import trimesh

    count = int.from_bytes(data[HEADER_BYTES - 4 : HEADER_BYTES], "little")
    is_binary = len(data) == HEADER_BYTES + FACET_BYTES * count
    check_triangles(path, count if is_binary else data.count(b"endloop") + data.count(b"ENDLOOP"))
    if not is_binary:  # a solid's name may be in any encoding
        data = data.removeprefix(codecs.BOM_UTF8).decode(errors="replace").encode()
    solids = trimesh.load_scene(io.BytesIO(data), "stl", process=False).geometry
    shapes = [Shape((name,), len(mesh.faces), mesh.triangles.view) for name, mesh in solids.items()]
    return SceneGraph(SceneNode(shapes=shapes))
