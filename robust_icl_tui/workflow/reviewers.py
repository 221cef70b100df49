"""Who is reviewing: their name, their own queue, and the note that their window holds."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.store import second_opinions
from robust_icl_tui.store.reviews import Skips
from robust_icl_tui.store.store import Store
from robust_icl_tui.store.turns import Turn

LONGEST_NAME = 60
_HOLD_SECONDS = 0.02


def current(store: Store) -> str:
    return store.log.who


def known(store: Store) -> list[str]:
    """Everyone who has given an answer, or been asked for one."""
    return sorted(second_opinions.reviewers(store.db), key=fold)


def spelled(store: Store, name: str) -> str:
    """As the project spells it already, so that "ann" and "Ann" are one person."""
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or any(unicodedata.category(c)[0] == "C" for c in name):
        raise InputError(f"A reviewer's name must have 1 to {LONGEST_NAME} ordinary characters.")
    names = [*known(store), current(store)]
    return name if name in names else next((one for one in names if fold(one) == fold(name)), name)


def change(store: Store, name: str) -> str:
    """From now on, what this connection does is recorded under that name. Gives its spelling."""
    _rename(store, spelled(store, name))
    return current(store)


@contextmanager
def acting_as(store: Store, name: str | None) -> Iterator[None]:
    """`change` for one block. None changes nothing."""
    before = current(store)
    _rename(store, before if name is None else spelled(store, name))
    try:
        yield
    finally:
        _rename(store, before)


def _rename(store: Store, name: str) -> None:
    for one in store.of_each_task():
        one.log.who = name


def own_queue(
    store: Store, reviewer: str, fetch: Callable[[int], list[int]], limit: int
) -> list[int]:
    """`fetch(n)` gives the first n notes of an order. This reviewer's skips go to its end."""
    skipped = Skips(store.db, store.log).note_ids(reviewer)
    with acting_as(store, None if reviewer == current(store) else reviewer):
        found, late = fetch(limit + len(skipped)), set(skipped)
    ahead = [note_id for note_id in found if note_id not in late]
    late.intersection_update(found)
    return [*ahead, *(note_id for note_id in skipped if note_id in late)][:limit]


class Window:
    """Holds the note in view, so that no other window is offered it. A dead one holds nothing."""

    def __init__(self, store: Store) -> None:
        self._db = store.db
        self._held: tuple[int, Turn] | None = None

    def hold(self, note_id: int) -> bool:
        """Let go of the last note for this one. False if another window has it."""
        if self._held and self._held[0] == note_id:
            return True
        turn = Turn(self._db, f"note {note_id}")
        # No key waits for a busy project: a verdict that clashes is caught when it is saved.
        with suppress(ProjectError), self._db.waiting(_HOLD_SECONDS), self._db.write_unsynced():
            if not turn.take():
                return False
            self.release()
            self._held = note_id, turn
        return not turn.is_taken()

    def release(self) -> None:
        if held := self._held:
            self._held = None
            with suppress(ProjectError), self._db.waiting(_HOLD_SECONDS):
                held[1].give_up()
