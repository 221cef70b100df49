"""Erasing a note, a patient, an example or a source for good, and saying what remains."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError, ProjectError
from robust_icl_tui.prediction.staleness import outdate_voters
from robust_icl_tui.store import drafts, erasure, files
from robust_icl_tui.store.erasure import Rows
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import sources
from robust_icl_tui.workflow.audit.claims import rejudge
from robust_icl_tui.workflow.maintenance import restoring
from robust_icl_tui.workflow.maintenance.history import counted

SYMPTOMS = (LookupError, ValueError, ProjectError)
"""How work fails when rows that it has read are erased under it."""
_WAIT_SECONDS = 10
_COPIES_NAMED = 10
Result = TypeVar("Result")


@dataclass(frozen=True)
class Target:
    """One of these, by the user's id or name. Beside `example`, `source` says whose it is."""

    note: str | None = None
    example: str | None = None
    group: str | None = None
    source: str | None = None

    def __post_init__(self) -> None:
        named = (self.note, self.example, self.group, self.source if self.example is None else None)
        if sum(name is not None for name in named) != 1:
            raise InputError("Name one note, example, group or source to erase.")


@dataclass(frozen=True)
class Extent:
    notes: int
    examples: int
    sources: int
    copies: tuple[tuple[str | None, str], ...]
    """The source (None for a note) and id of each row that keeps one of the same texts."""
    near_misses: str
    """A sentence on what stays under an id that is spelled almost the same, or nothing."""

    @property
    def what(self) -> str:
        return counted(source=self.sources, note=self.notes, example=self.examples)


@dataclass(frozen=True)
class Erased(Extent):
    stale: int
    """Predictions that are now stale, and that the next run makes again."""
    outdates_audit: bool
    scrubbed: bool
    """Whether it is gone from the bytes of the file and its log already."""
    warnings: tuple[str, ...]
    """Where its text may still be."""

    def __str__(self) -> str:
        words = f"Erased {self.what}."
        if self.stale:
            words += f" The next run redoes {counted(prediction=self.stale)}."
        if self.outdates_audit:
            words += (
                " An audit's predictions relied on it; `predict` offers to withdraw that audit."
            )
        return words


def plan(store: Store, target: Target) -> Extent:
    """What `erase` would remove."""
    with store.read():
        return _plan(store, target, _find(store, target))


def erase(store: Store, target: Target, *, wait: float = _WAIT_SECONDS) -> Erased:
    """`wait` is for other processes that are reading the file, in seconds."""
    with store.write():
        rows = _find(store, target)
        planned = _plan(store, target, rows)
        outdates_audit = remove(store, rows)
        stale = _stale(store)
    scrubbed = erasure.scrub(store.db, wait=wait)
    return Erased(
        **vars(planned),
        stale=stale,
        outdates_audit=outdates_audit,
        scrubbed=scrubbed,
        warnings=_warnings(store, planned, scrubbed),
    )


def remove(store: Store, rows: Rows) -> bool:
    """Within a transaction, which a scrub must follow. Gives whether it outdates an audit."""
    frozen, prompts = _stale(store, frozen=True), erasure.prompts_using(store.db, rows)
    for one in store.of_each_task():
        one.retire(prompts)
        outdate_voters(one, rows.source_ids)
    outdates_audit = _stale(store, frozen=True) > frozen
    event_id = store.log.append("erase", **vars(rows))
    erasure.delete(store.db, rows, event_id)
    rejudge(store)
    return outdates_audit


def latest(store: Store) -> int:
    """The event of the last erasure, or 0."""
    return sum(event.id for event in store.log.events(["erase"], newest_first=True, limit=1))


def outlast(store: Store, work: Callable[[], Result]) -> Result:
    """Start resumable work again whenever an erasure in another process trips it."""
    while True:
        before = latest(store)
        try:
            return work()
        except SYMPTOMS:
            if latest(store) == before:
                raise


def _find(store: Store, target: Target) -> Rows:
    try:
        return _find_exactly(store, target)
    except InputError as error:
        if alike := _spelled_alike(store, target):
            raise InputError(f"{error} Did you mean {_listed(alike)}?") from None
        raise


def _spelled_alike(store: Store, target: Target) -> list[str]:
    """They may be other people's, so they are named and never erased unasked."""
    if target.note is not None:
        wanted, ids = target.note, [(f"note {k!r}", k) for k in erasure.note_keys(store.db)]
    elif target.example is not None:
        wanted = target.example
        ids = [(f"example {k!r} of {name}", k) for name, k in erasure.example_keys(store.db)]
    elif target.group is not None:
        wanted, ids = target.group, [(f"group {k!r}", k) for k in erasure.patients(store.db)]
    else:
        source = fold(target.source or "")  # the form in which sources are found
        wanted, ids = source, [(f"source {s.name!r}", fold(s.name)) for s in store.sources.all()]
    bare = _bare(wanted)
    return [name for name, key in ids if key and key != wanted and _bare(key) == bare]


def _bare(key: str) -> str:
    """Without case, spaces, punctuation, or the zeros that a spreadsheet drops or adds."""
    unpadded = re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"\W", "", fold(key).removesuffix(".0")))
    return unpadded or key


def _find_exactly(store: Store, target: Target) -> Rows:
    if target.note is not None:
        if not (known := store.notes.find(target.note)):
            raise InputError(f"No note has the id {target.note!r}. An export lists the ids.")
        return Rows(note_ids=[known[0]])
    if target.example is not None:
        return Rows(example_ids=[_find_example(store, target.example, target.source)])
    if target.source is not None:
        source_id = sources.find_source(store, target.source)
        return Rows(
            example_ids=store.examples.of_source(source_id, in_any_task=True),
            source_ids=[source_id],
        )
    # An empty group is what every row without a patient has.
    rows = erasure.of_patient(store.db, target.group) if target.group else Rows()
    if not (rows.note_ids or rows.example_ids):
        raise InputError(
            f"No note or example has the group {target.group!r}. Groups come from the column "
            "that --group-column names at import."
        )
    return rows


def _find_example(store: Store, key: str, source: str | None) -> int:
    if source is not None:
        return sources.find_example(store, source, key).id
    owners = {
        one.name: known[0]
        for one in store.sources.all()
        if (known := store.examples.find(one.id, key))
    }
    if not owners:
        raise InputError(f"No example has the id {key!r}. A source's report card lists the ids.")
    if len(owners) > 1:
        raise InputError(
            f"Several sources have an example with the id {key!r}: {', '.join(owners)}. "
            "Say whose with --source."
        )
    return next(iter(owners.values()))


def _stale(store: Store, *, frozen: bool = False) -> int:
    return sum(one.predictions.count_stale(frozen=frozen) for one in store.of_each_task())


def _plan(store: Store, target: Target, rows: Rows) -> Extent:
    copies = tuple(erasure.copies(store.db, rows))
    near_misses = ""
    if alike := _spelled_alike(store, target):
        near_misses = (
            f"Not erased, though spelled almost the same: {_listed(alike)}. "
            "Erase that too if it must go."
        )
    sizes = len(rows.note_ids), len(rows.example_ids), len(rows.source_ids)
    return Extent(*sizes, copies, near_misses)


def _warnings(store: Store, planned: Extent, scrubbed: bool) -> tuple[str, ...]:
    warnings = []
    if not scrubbed:
        warnings.append(
            "The text is NOT yet gone from the file's bytes: another program is using the file, or "
            "the disk is full. Close that program or free some space, then run "
            "`robust-icl-tui doctor`, which finishes this and confirms it."
        )
    if planned.copies:
        warnings.append(
            f"The same text is still in the project as {_named(planned.copies)}. "
            "Erase that too if it must go."
        )
    if planned.near_misses:
        warnings.append(planned.near_misses)
    if beside := [path.name for path in drafts.kept_beside(store.db.path)]:
        warnings.append(
            f"Kept beside the project, and not changed: {_listed(beside)}. Delete what you no "
            "longer need."
        )
    events = restoring.copies_made(store)
    made = counted(
        backup=events.get("backup", 0) + len(files.migration_backups(store.db.path)),
        export=events.get("export", 0),
    )
    others = f", nor the {made} made from this project" if made else ", nor any copy of the project"
    warnings.append(f"The files that you imported are not changed{others}.")
    return tuple(warnings)


def _named(copies: Sequence[tuple[str | None, str]]) -> str:
    return _listed([f"note {k}" if of is None else f"example {k} of {of}" for of, k in copies])


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _COPIES_NAMED
    return ", ".join(names[:_COPIES_NAMED]) + (f" and {more:,} more" if more > 0 else "")
