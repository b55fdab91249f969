"""A distribution room: two facing rows of look-alike cabinets."""
