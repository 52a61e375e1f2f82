"""All that depends on the operating system: clocks, loops, signals, processes and locks."""
