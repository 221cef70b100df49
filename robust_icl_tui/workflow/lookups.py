"""The types and lists of options that commands and screens share with the store."""

from robust_icl_tui.prediction.settings import RANGES, STRATEGIES
from robust_icl_tui.store.examples import Example
from robust_icl_tui.store.notes import ORDERS, STATUSES, Note, NoteFilter, Order, Status
from robust_icl_tui.store.sources import TrustPoint

__all__ = [
    "ORDERS",
    "RANGES",
    "STATUSES",
    "STRATEGIES",
    "Example",
    "Note",
    "NoteFilter",
    "Order",
    "Status",
    "TrustPoint",
]
