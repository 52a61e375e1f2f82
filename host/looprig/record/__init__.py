"""The session file: its format, the tables that are made of it, and their export."""
