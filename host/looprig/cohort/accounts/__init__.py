"""Tells what a cohort holds and leaves out."""
