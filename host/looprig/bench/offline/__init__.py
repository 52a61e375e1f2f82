"""Measures simulation, and the work on records."""
