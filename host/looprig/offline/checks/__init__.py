"""Tries a task and its experiment out, so that a fault shows before people come."""
