"""The outdoor world: a lattice tower on its line, in a landscape."""
