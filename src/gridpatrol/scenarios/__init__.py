"""Scenario files: their schema, their expansion into cases, and assembling a case."""
