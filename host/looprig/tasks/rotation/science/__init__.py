"""What the rotation task offers beyond play: measures, fits and its paper."""
