"""`python -m robust_icl_tui` is the same as `robust-icl-tui`."""

from robust_icl_tui.cli import main

main()
