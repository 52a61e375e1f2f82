"""Reaches a board: its port, its bytes and its connection."""
