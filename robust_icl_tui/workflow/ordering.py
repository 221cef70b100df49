"""Moved to `review_order`."""

from robust_icl_tui.workflow.review_order import found, likeliest, most_useful, sought_label

__all__ = ["found", "likeliest", "most_useful", "sought_label"]
