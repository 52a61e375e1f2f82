"""A user's own tasks, agents and policies."""
