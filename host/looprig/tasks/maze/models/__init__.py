"""The models of a player's moves in the maze, and their fits."""
