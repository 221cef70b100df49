"""Taking an import back."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.store import erasure
from robust_icl_tui.store import imports as imported_rows
from robust_icl_tui.store.hindsight import imported_reviews
from robust_icl_tui.store.imports import checksum
from robust_icl_tui.store.log import Event
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.agreement.importing import take_back_import
from robust_icl_tui.workflow.audit import claims
from robust_icl_tui.workflow.imports.spellings import listed
from robust_icl_tui.workflow.maintenance import erasing
from robust_icl_tui.workflow.tasks import change_task, remove_label

_AUDIT_ANSWERS_STAY = (
    "An audit's answers stay while it is in force, as their predictions may have been seen since. "
    "Review a note again to correct it, or withdraw the audit first."
)
_WAIT_SECONDS = 10


class WorkAtStakeError(ProjectError):
    """Taking an import back would delete a person's work, and they have not agreed to that."""


@dataclass(frozen=True)
class Import:
    number: int
    at: str
    """In UTC, as ISO 8601."""
    who: str
    of: str
    """One of "examples", "notes", "reviews" and "second opinions"."""
    added: int
    events: tuple[Event, ...] = field(repr=False)
    """One for each task that it added to."""

    @property
    def what(self) -> str:
        if len(self.events) > 1:
            noun = "example answer" if self.of == "examples" else self.of.removesuffix("s")
            return f"{count(self.added, noun)} for {len(self.events)} tasks"
        corrected = self.events[0].data.get("corrected", 0)
        more = f" and {count(corrected, 'correction')}" * bool(corrected)
        return count(self.added, self.of.removesuffix("s")) + more


@dataclass
class TakenBack:
    original: Import
    reviews: int = 0
    restored: int = 0
    """Of those reviews, the ones that had replaced another, which is now in force again."""
    left: int = 0
    """Answers that an audit in force holds, or second opinions that have been settled."""
    notes: int = 0
    uncorrected: int = 0
    """Notes that have the patient and the date again that they had before."""
    examples: int = 0
    labels: list[str] = field(default_factory=list)
    """The labels that it had brought, and that went with it."""
    kept_labels: list[str] = field(default_factory=list)
    """Those that are still needed."""

    def __str__(self) -> str:
        what = count(self.reviews + self.notes + self.examples, self.original.of.removesuffix("s"))
        words = f"Took back {what} that {self.original.who} imported."
        if self.restored:
            words += f" Restored {count(self.restored, 'earlier review')}."
        if self.uncorrected:
            words += f" Restored the patient and date of {count(self.uncorrected, 'note')}."
        if self.left and self.original.of != "reviews":
            words += f" Left {self.left:,} whose disagreements have been settled."
        elif self.left:
            words += f" Left {count(self.left, 'audit answer')}. {_AUDIT_ANSWERS_STAY}"
        if self.labels:
            words += f" Removed its new labels: {listed(self.labels)}."
        if self.kept_labels:
            words += f" Kept the labels that are in use: {listed(self.kept_labels)}."
        return words


def imports(store: Store) -> list[Import]:
    """Newest first, those of any task that have not been taken back in full."""
    events = store.log.events(["import", "undo-import"], of_all_tasks=True)
    gone = {one.data["import_id"] for one in events if one.data.get("left") == 0}
    parts: dict[int, list[Event]] = {}
    earlier: Counter[str] = Counter()
    for event in (one for one in events if one.kind == "import"):
        of, added = event.data["of"], event.data["added"]
        # Format 1 recorded no ids. There, only imports add rows, and no id is used twice.
        ids = event.data.get("ids", [[earlier[of] + 1, earlier[of] + added]])
        earlier[of] += added
        with_ids = replace(event, data=event.data | {"ids": ids})
        parts.setdefault(event.data.get("part_of", event.id), []).append(with_ids)
    return [_import(own) for number, own in reversed(parts.items()) if number not in gone]


def _import(events: Sequence[Event]) -> Import:
    first, added = events[0], sum(event.data["added"] for event in events)
    return Import(first.id, first.at, first.who, first.data["of"], added, tuple(events))


def find_import(store: Store, number: int | None = None) -> Import:
    """The import with this number, or the last."""
    for one in imports(store):
        if number in (None, one.number):
            return one
    if number is None:
        raise ProjectError("There is no import to take back.")
    raise InputError(f"No import has the number {number}. `undo-import --list` shows the numbers.")


def work_at_stake(store: Store, original: Import) -> str:
    """A sentence on what people have done with its notes or examples, or nothing."""
    if original.of == "notes":
        note_ids = _ids(original.events[0])
        if reviewed := imported_rows.count_reviewed(store.db, note_ids):
            return (
                f"Someone has reviewed, flagged or commented on {reviewed:,} of its "
                f"{original.what}. That work would be deleted with them, for good."
            )
        if audited := imported_rows.count_audited(store.db, note_ids):
            return f"An audit covers {audited:,} of its {original.what}."
    if original.of == "examples":
        checked = {
            example_id
            for event in original.events
            for example_id in imported_rows.checked(
                store.db, _of(store, event).task_id, _ids(event)
            )
        }
        if checked:
            return (
                f"Someone has checked {len(checked):,} of its examples. That work would be deleted "
                "with them, for good."
            )
    return ""


def undo_import(store: Store, number: int | None = None, *, force: bool = False) -> TakenBack:
    """Take back one import, by default the last, with the labels that only it uses.

    Its notes or examples are erased. If someone has worked on any, that needs `force`.
    """
    with store.write():
        original = find_import(store, number)
        if not force and (work := work_at_stake(store, original)):
            raise WorkAtStakeError(f"{work} To take the import back anyway, pass --force.")
        taken = TakenBack(original)
        undo = {"notes": _undo_notes, "examples": _undo_examples, "reviews": _undo_reviews}
        undo.get(original.of, _undo_second_opinions)(store, taken)
        for event in original.events:
            _undo_labels(_of(store, event), event, taken)
            claims.rejudge(_of(store, event))
        own = _of(store, original.events[0]).log
        append = (
            own.append if original.of != "notes" and not original.events[1:] else own.append_shared
        )
        append(
            "undo-import",
            import_id=original.number,
            of=original.of,
            added=original.added,
            left=taken.left,
        )
    erasure.scrub(store.db, wait=_WAIT_SECONDS)
    return taken


def _of(store: Store, event: Event) -> Store:
    return store.of_task(event.task_id or store.task_id)


def _ids(event: Event) -> list[int]:
    return [id for first, last in event.data["ids"] for id in range(first, last + 1)]


def _undo_notes(store: Store, taken: TakenBack) -> None:
    if note_ids := imported_rows.remaining(store.db, "notes", _ids(taken.original.events[0])):
        erasing.remove(store, erasure.Rows(note_ids))
    taken.notes = len(note_ids)
    taken.uncorrected = imported_rows.undo_corrections(store.db, taken.original.number)


def _undo_examples(store: Store, taken: TakenBack) -> None:
    touched: set[int] = set()
    for event in taken.original.events:
        own, example_ids = _of(store, event), _ids(event)
        own.retire(imported_rows.prompts_showing(own.db, own.task_id, example_ids))
        imported_rows.unlabel(own.db, own.task_id, example_ids)
        touched.update(imported_rows.remaining(own.db, "examples", example_ids))
    bare, source_ids = imported_rows.unlabelled(store.db, sorted(touched))
    if bare:
        erasing.remove(store, erasure.Rows((), bare, source_ids))
    taken.examples = len(touched)


def _undo_reviews(store: Store, taken: TakenBack) -> None:
    for event in taken.original.events:
        own = _of(store, event)
        for review_id, note_id, audited in imported_reviews(own.db, event.id, event.data["added"]):
            if audited:
                taken.left += 1
                continue
            reviewing.take_back(own, review_id, note_id)
            taken.reviews += 1
            taken.restored += 0 < (own.reviews.id_in_force(note_id) or 0) < review_id
    if taken.left and not taken.reviews:
        raise ProjectError(f"That import holds only audit answers. {_AUDIT_ANSWERS_STAY}")


def _undo_second_opinions(store: Store, taken: TakenBack) -> None:
    refusals = []
    for event in taken.original.events:
        try:
            gone, left = take_back_import(store, event.id, event.data["added"])
        except ProjectError as refusal:
            gone, left = 0, event.data["added"]
            refusals.append(refusal)
        taken.reviews, taken.left = taken.reviews + gone, taken.left + left
    if refusals and not taken.reviews:
        raise refusals[0]


def _undo_labels(store: Store, event: Event, taken: TakenBack) -> None:
    """Its merges go too, or a wrong one would be made again at the next import."""
    brought = set(event.data.get("spellings", ()))
    for name in [name for name in reversed(store.task.names) if checksum(name) in brought]:
        try:
            remove_label(store, name, fewest=0)
            taken.labels.insert(0, name)
        except (InputError, ProjectError):
            taken.kept_labels.insert(0, name)
    labels = tuple(
        replace(label, aliases=tuple(one for one in label.aliases if checksum(one) not in brought))
        for label in store.task.labels
    )
    change_task(store, replace(store.task, labels=labels))
    if event.data.get("own_choices") and not store.examples.any():
        with suppress(InputError):  # other notes have their own choices
            change_task(store, replace(store.task, own_choices=False))
