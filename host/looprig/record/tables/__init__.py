"""Turns a record's entries into data frames."""
