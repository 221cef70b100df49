"""Checking that a project file is whole, and agrees with its own log."""

from collections import defaultdict

from robust_icl_tui.store.log import Log
from robust_icl_tui.store.reviews import Review
from robust_icl_tui.store.sources import REWARD_UNIT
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


def replay_arms(log: Log) -> dict[int, tuple[int, int, float]]:
    """The pulls, rewarded pulls and summed reward of each source that has been pulled."""
    pulls: dict[int, list[list[int]]] = {}
    reviews: dict[int, dict[int, Review]] = defaultdict(dict)
    erased_sources: set[int] = set()
    for event in log.events(("pull", "withdraw", "review", "undo", "erase")):
        data = event.data
        if event.kind == "pull":
            pulls[data["note_id"]] = data["pulls"]
        elif event.kind == "review":
            reviews[data["note_id"]][event.id] = Review(**data)
        elif event.kind == "undo":
            del reviews[data["note_id"]][data["review_id"]]
        else:
            erased_sources.update(data.get("source_ids", ()))
            for note_id in data["note_ids"]:
                pulls.pop(note_id, None)

    rewards: dict[int, list[int | None]] = defaultdict(list)
    for note_id, made in pulls.items():
        review = next(reversed(reviews[note_id].values()), None)
        for source_id, vote in made:
            if source_id not in erased_sources:
                rewards[source_id].append(review.reward(vote) if review else None)
    return {
        source_id: (len(own), len(own) - own.count(None), sum(filter(None, own)) / REWARD_UNIT)
        for source_id, own in rewards.items()
    }
