from robust_icl_tui.store.reviews import Skips

__all__ = ["Skips"]
