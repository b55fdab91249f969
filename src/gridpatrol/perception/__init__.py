"""Segmenters, their model cards, and the scores that measure them."""
