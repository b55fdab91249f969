"""The controllers of the line patrol."""
