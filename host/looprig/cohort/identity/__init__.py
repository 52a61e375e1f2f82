"""Decides which files, sessions and people belong together, and who may be used."""
