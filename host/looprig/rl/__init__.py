"""Tasks as environments for reinforcement learning, and trained policies as players."""
