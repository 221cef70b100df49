"""What the Finish screen says."""

from robust_icl_tui.tui.audit.words import paragraphs, warning
from robust_icl_tui.tui.finish.words import to_go

__all__ = ["paragraphs", "to_go", "warning"]
