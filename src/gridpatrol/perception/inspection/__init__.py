"""Finding defects in an inspection's photographs."""
