"""Switchgear cabinets, and the room around them. A door's axes: x right, y up, z out."""
