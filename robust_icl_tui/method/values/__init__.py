"""Choosing a number or a date among a note's mentions, learned from reviewed values alone."""
