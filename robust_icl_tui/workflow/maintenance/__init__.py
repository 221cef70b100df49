"""Looking after a project: its history, backups, encryption, erasure and health."""
