"""Edges and samples."""
