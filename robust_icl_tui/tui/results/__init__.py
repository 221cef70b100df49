"""What the study comes to, and how far it can be trusted."""
