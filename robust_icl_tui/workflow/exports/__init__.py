"""Files that leave a project: its tables, REDCap records, and sheets to fill in."""
