"""Pulses, and the commands that ask for them."""
