"""Prepares an Uno or a Leonardo: its profile, its sketch, and the upload."""
