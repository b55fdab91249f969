"""Cameras, as chains of effects on the radiance and the depth that the renderer gives."""
