"""What the task-set experiment offers beyond play: measures, fits and its paper."""
