"""Gives each seat its controller and display, and each wire its pin."""
