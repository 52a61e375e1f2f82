"""MQTT in a live session: the broker, the state and the remote seats."""
