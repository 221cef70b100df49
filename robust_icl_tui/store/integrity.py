"""Checking that a project file is whole, and agrees with its own log."""

from robust_icl_tui.store.replay import replay_arms
from robust_icl_tui.store.store import Store


def faults(store: Store) -> list[str]:
    """What is wrong, in words that quote nothing from the file."""
    with store.read():
        if store.db.column("PRAGMA integrity_check") != ["ok"]:
            return ["some of its pages are damaged"]
        found = []
        if store.db.rows("PRAGMA foreign_key_check"):
            found.append("some rows refer to rows that are missing")
        if not all(map(_counts_agree, store.of_each_task())):
            found.append("the sources' counts differ from what the log gives")
        return found


def _counts_agree(store: Store) -> bool:
    arms = {s.id: (s.pulls, s.rewarded, s.reward) for s in store.sources.all() if s.pulls}
    replayed = replay_arms(store.log)
    # The log holds no value, so it cannot say which of the votes for one were right.
    known = 2 if store.task.answer_type.takes_value else 3
    return {id: one[:known] for id, one in arms.items()} == {
        id: one[:known] for id, one in replayed.items()
    }
