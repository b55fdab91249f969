"""Controllers for turning the knob."""
