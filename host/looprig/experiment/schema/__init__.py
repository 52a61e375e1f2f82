"""The keys of an experiment file, and the values that each one may have."""
