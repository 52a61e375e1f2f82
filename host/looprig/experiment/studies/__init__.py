"""A study's conditions, its groups, and its exclusions."""
