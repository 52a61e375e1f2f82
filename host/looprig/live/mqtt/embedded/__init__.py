"""The broker that a session starts for itself: Mosquitto if it is installed, or a Python one."""
