"""Moved to `review_order`."""

from robust_icl_tui.workflow.review_order import next_notes

__all__ = ["next_notes"]
