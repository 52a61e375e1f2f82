"""All that surrounds a task: phases, seats, commands, questions and rewards. No I/O."""
