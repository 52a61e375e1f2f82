"""The one step between a folder and anything pooled: who is who, and what belongs together."""
