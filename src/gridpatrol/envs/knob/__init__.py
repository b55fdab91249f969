"""The knob-turning task."""
