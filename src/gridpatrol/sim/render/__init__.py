"""The numba renderer: visible light, thermal radiance and labels from one raster."""
