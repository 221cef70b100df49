"""Keeping predictions tied to the model and the sources that made them."""

from collections.abc import Collection

from robust_icl_tui.prediction.settings import read_settings
from robust_icl_tui.store.store import Store


def adopt(store: Store, fingerprint: str) -> None:
    """Note the hash of the model in use, which also catches a file replaced under one name."""
    if (before := store.state.get("fingerprint", "")) != fingerprint:
        with store.write():
            store.state.set("fingerprint", fingerprint)
            store.log.append_shared("settings", model=fingerprint)
            if before:  # what was predicted before the first model owes it nothing
                outdate_predictions(store)


def outdate_predictions(store: Store) -> None:
    for one in store.of_each_task():
        one.predictions.make_stale()


def outdate_voters(store: Store, lost_sources: Collection[int]) -> None:
    """Under `auto` every prediction relies on every source, whichever prompts voted on it."""
    if not lost_sources or read_settings(store).strategy != "auto":
        return
    if set(lost_sources).intersection(store.examples.arrays().source_ids.tolist()):
        store.predictions.make_stale()
