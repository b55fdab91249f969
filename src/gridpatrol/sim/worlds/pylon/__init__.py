"""The outdoor world: a line of towers, generated or from a mesh, in a landscape."""
