"""The pages of a live session, and their server."""
