"""A distribution room: two facing rows of look-alike cabinets, or a user's own room."""
