"""Tasks, answers and their types, conditions and checks."""
