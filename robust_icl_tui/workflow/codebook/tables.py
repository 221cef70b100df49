"""The columns and rows of an export of several tasks, of patients, or for REDCap."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Task, name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.writing import Cell
from robust_icl_tui.store.notes import Note, Status
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.codebook.patients import PatientAnswer, each_patient

_AT_ONCE = 200
_REDCAP_KEYS = ("redcap_event_name", "redcap_repeat_instrument", "redcap_repeat_instance")


class RedcapRecord(NamedTuple):
    """What REDCap is told of one note or patient."""

    keys: list[str]
    labels: list[int | None]
    """One for each task."""


def answer(task: Task, note: Note | None, label: int | None) -> str | None:
    return None if note is None or label is None else task.answers(note.text)[label]


def confidence(note: Note) -> float | None:
    is_predicted = note.suggestion is not None and note.status not in ("pending", "not applicable")
    return round(note.confidence or 0, 4) if is_predicted else None


def evidence(store: Store, notes: Sequence[Note]) -> list[str | None]:
    from robust_icl_tui.workflow.evidence import deciding_sentences

    found = zip(notes, deciding_sentences(store, notes), strict=True)
    return [None if note.label is None else sentence or None for note, sentence in found]


def task_columns(name: str) -> list[str]:
    return [name, f"{name}_status", f"{name}_confidence", f"review_{name}"]


def task_cells(task: Task, note: Note, *, passes: bool) -> list[Cell]:
    """A label that the filter does not pass is left out, though its note has a row."""
    best = answer(task, note, note.label) if passes else None
    reviewed = answer(task, note, note.review_label) if note.status == "reviewed" else None
    return [best, note.status, confidence(note), reviewed]


def by_patient(
    store: Store, tasks: Sequence[NamedTask], statuses: Sequence[Status], with_evidence: bool
) -> tuple[list[str], Iterator[list[Cell]]]:
    suffixes = ("", "_status", "_note", "_date", *("_evidence",) * with_evidence)

    def cells(task: NamedTask, answers: Sequence[PatientAnswer]) -> Iterator[list[Cell]]:
        notes = [one.note for one in answers if one.note]
        said = iter(evidence(store.of_task(task.id), notes) if with_evidence else ())
        for label, status, note in answers:
            if note is None:
                yield [None, status, *[None] * (len(suffixes) - 2)]
            else:
                best = answer(task.task, note, label)
                yield [best, status, note.key, note.date or None, *islice(said, 1)]

    def rows() -> Iterator[list[Cell]]:
        found = patients(store, tasks, statuses)
        while block := list(islice(found, _AT_ONCE)):
            columns = [cells(task, [own[at] for _, own in block]) for at, task in enumerate(tasks)]
            for (patient, _), *parts in zip(block, *columns, strict=True):
                yield [patient, *chain.from_iterable(parts)]

    return ["patient", *(one.name + suffix for one in tasks for suffix in suffixes)], rows()


def patients(
    store: Store, tasks: Sequence[NamedTask], statuses: Sequence[Status]
) -> Iterator[tuple[str, list[PatientAnswer]]]:
    """Those with an answer of one of these statuses. Their other answers keep only a status."""
    for patient, answers in each_patient(store, tasks):
        if not statuses:
            yield patient, answers
        elif any(one.status in statuses for one in answers):
            bare = (PatientAnswer(None, one.status, None) for one in answers)
            pairs = zip(answers, bare, strict=True)
            yield patient, [one if one.status in statuses else other for one, other in pairs]


def redcap_tasks(tasks: Sequence[NamedTask]) -> list[NamedTask]:
    if coded := [one for one in tasks if one.rules.redcap]:
        return coded
    raise InputError(
        "No task here came from a REDCap data dictionary, so there are no codes to write. "
        "Give the dictionary to `task --codebook`."
    )


def redcap_keys(tasks: Sequence[NamedTask], extras: Sequence[str]) -> dict[str, str | None]:
    """The columns that name a row in REDCap, each with the notes' column that holds it, if any."""
    record = next(one.rules.redcap.record_column for one in tasks if one.rules.redcap)
    held = {name_key(name): name for name in extras}
    others = {key: held[name_key(key)] for key in _REDCAP_KEYS if name_key(key) in held}
    return {record: held.get(name_key(record)), **others}


def for_redcap(
    tasks: Sequence[NamedTask], keys: Sequence[str], records: Sequence[RedcapRecord]
) -> tuple[list[str], list[list[Cell]]]:
    """In the dictionary's codes. A blank leaves what REDCap holds as it is."""
    if any(times > 1 for times in Counter(tuple(one.keys) for one in records).values()):
        raise InputError(
            f"Several notes have the same {keys[0]}, and REDCap takes one row for each. "
            "Add --by patient."
        )
    fields = [(one, one.rules.redcap) for one in tasks if one.rules.redcap]
    codes = [{one.task.find(name): code for name, code in field.codes} for one, field in fields]

    def code(place: int, label: int | None) -> Cell:
        if label is None:
            return None
        if (found := codes[place].get(label)) is None:
            task = fields[place][0]
            raise InputError(
                f"The label {task.task.names[label]!r} of {task.name} has no code in REDCap. Add "
                "it to the dictionary, and give that to `task --codebook`."
            )
        # As text, a negative code would be written with the mark that keeps Excel from running it.
        return int(found) if found.startswith("-") and found[1:].isdecimal() else found

    rows: list[list[Cell]] = [
        [*one.keys, *(code(*pair) for pair in enumerate(one.labels))] for one in records
    ]
    return [*keys, *(field.column for _, field in fields)], rows
