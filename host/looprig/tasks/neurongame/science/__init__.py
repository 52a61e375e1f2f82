"""What the NeuronGame offers beyond play: measures, figures, fits and its paper."""
