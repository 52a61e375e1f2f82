"""Prepares boards: deployment, profiles, assignment and calibration."""
