"""What a task shows: scenes, their controls, and timed slides."""
