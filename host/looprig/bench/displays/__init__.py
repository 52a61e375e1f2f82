"""Measures a display."""
