"""What the maze offers beyond play: measures, figures and its paper."""
