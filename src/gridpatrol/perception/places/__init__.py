"""Recognising places with a bag of visual words."""
