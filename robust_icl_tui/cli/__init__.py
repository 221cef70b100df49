"""The command line: thin commands over the workflow, one group a file."""

from robust_icl_tui.cli.main import main

__all__ = ["main"]
