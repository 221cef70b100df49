"""Accepting predictions that nobody has read, under a bound that a blind sample supports."""
