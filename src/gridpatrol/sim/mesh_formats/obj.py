"""Reading the faces of a Wavefront OBJ file, by object, group and material.

trimesh drops a material's name unless it finds the MTL file, and counts negative indices from the
end of the file, not from their own line. Only names are wanted, so the MTL file is not read.
"""

import codecs
import io
from array import array
from collections import defaultdict
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.sim.mesh_formats.scene_graph import (
    MAX_TRIANGLES,
    SceneGraph,
    SceneNode,
    Shape,
    check_triangles,
)


def _names(name: str, groups: str, material: str) -> tuple[str, ...]:
    """List the names that select a face. A `g` line is one group with spaces, or several."""
    return name, groups, material, f"{name}_{groups}" if name and groups else "", *groups.split()


def read_obj(path: Path, data: bytes) -> SceneGraph:
    data = data.removeprefix(codecs.BOM_UTF8)
    check_triangles(path, data.count(b"\nf "), is_total=False)
    coordinates, count, continued = array("d"), 0, ""
    current = dict.fromkeys(("o", "g", "usemtl"), "")
    faces: dict[tuple[str, ...], array[int]] = defaultdict(partial(array, "q"))
    # Only the numbers matter, so a name may be in any encoding.
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace"), 1):
        if line.endswith("\\\n") and "#" not in line:
            continued += line[:-2] + " "
            continue
        line, continued = continued + line, ""
        keyword, *fields = line.partition("#")[0].split() or [""]
        try:
            if keyword == "v":
                x, y, z = map(float, fields[:3])
                coordinates.extend((x, y, z))
            elif keyword == "f":
                vertex_count = len(coordinates) // 3
                given = [int(field.partition("/")[0]) for field in fields]
                first, *others = (i - 1 if i >= 0 else vertex_count + i for i in given)
                triangles = faces[tuple(current.values())]
                for second, third in pairwise(others):
                    triangles.extend((first, second, third))
                if (count := count + len(others) - 1) > MAX_TRIANGLES:
                    break
            elif keyword in current:
                current[keyword] = line.strip().removeprefix(keyword).strip()
        except ValueError as error:
            wanted = "three numbers with decimal points" if keyword == "v" else "vertices' numbers"
            raise InputError(f'{path}:{number}: "{keyword}" takes {wanted}.') from error
    check_triangles(path, count, is_total=False)
    vertices, shapes = np.reshape(coordinates, (-1, 3)), []
    for key, listed in faces.items():
        indices = np.array(listed).reshape(-1, 3)
        if ((indices < 0) | (indices >= len(vertices))).any():
            raise InputError(
                f"{path}: a face uses a vertex that is not among its {len(vertices):,}."
            )
        shapes.append(Shape(_names(*key), len(indices), partial(vertices.take, indices, 0)))
    return SceneGraph(SceneNode(shapes=shapes))
