"""What a user does: import, predict, review, audit, export."""
