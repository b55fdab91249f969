"""A reader for each mesh format. Each gives a scene graph whose triangles are not yet decoded."""
