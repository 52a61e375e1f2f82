"""Puts results into words, tables, figures and a page."""
