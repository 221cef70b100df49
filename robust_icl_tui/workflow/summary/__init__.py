"""What a study comes to: Table 1, and each task's results."""
