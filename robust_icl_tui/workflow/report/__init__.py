"""The report: one self-contained page, with no note text, no script and no link."""
