"""Experiments, run through the same workflow that users run."""
