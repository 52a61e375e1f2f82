"""The entries of a session file: writing them, and reading them whatever has happened."""
