"""The commands for controllers, and their views."""
