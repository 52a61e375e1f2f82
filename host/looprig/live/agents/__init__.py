"""Users' agents, which play from a process of their own."""
