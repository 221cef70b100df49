"""Finishing a task: from a stated goal, through reviews and a blind audit, to a claim."""
