"""Exporting the answers, a row a note or a patient, in the order in which the notes came."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from robust_icl_tui.codebook import roll_up
from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Task, name_key
from robust_icl_tui.errors import InputError
from robust_icl_tui.files import codebook_table
from robust_icl_tui.files.writing import TABLE_SUFFIXES, Cell, Rows, Sheets, named_last, write_table
from robust_icl_tui.store import imports
from robust_icl_tui.store.imports import checksum
from robust_icl_tui.store.notes import STATUSES, Note, NoteFilter, Status
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow import reviewers
from robust_icl_tui.workflow.audit.survey import read_survey
from robust_icl_tui.workflow.codebook.patients import PatientAnswer, each_patient
from robust_icl_tui.workflow.codebook.tasks import among
from robust_icl_tui.workflow.exports import saving, side_columns
from robust_icl_tui.workflow.exports.redcap import Place, RedcapTable, coded_tasks
from robust_icl_tui.workflow.imports.returned_files import (
    DATA_SHEET,
    DETAILS_SHEET,
    header_checksum,
)
from robust_icl_tui.workflow.imports.spellings import listed

By = Literal["note", "patient"]
COLUMNS = ("id", "label", "status", "review_label", "predicted_label", "confidence")
TRAINING_SET = NoteFilter(statuses=("predicted", "reviewed", "accepted"), min_confidence=0.9)
_CELLS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Export:
    """What to write."""

    wanted: NoteFilter = field(default_factory=NoteFilter)
    by: By = "note"
    with_text: bool = False
    """The notes' text, and any free text in their other columns."""
    with_evidence: bool = False
    with_columns: Collection[str] = ()
    """Other columns to carry, though they hold free text."""
    redcap: Place | None = None
    with_predictions: bool = False
    """REDCap cannot tell a prediction from an answer, so it gets none unless a filter asks."""

    @property
    def passing(self) -> NoteFilter:
        is_asked = self.with_predictions or self.wanted.statuses or self.wanted.min_confidence
        if self.redcap and not is_asked:
            return replace(self.wanted, statuses=("reviewed",))
        return self.wanted


@dataclass
class Exported:
    rows: int = 0
    carried: list[str] = field(default_factory=list)
    """The notes' other columns that the file has."""
    remarks: list[str] = field(default_factory=list)


class _Table(NamedTuple):
    header: list[str]
    rows: Rows
    ids: Sequence[int] = ()
    """The places of the columns that name a row. These three make a workbook's first sheet."""
    answers: Sequence[int] = ()
    others: Sequence[int] = ()
    has_text: bool = False


@named_last()
def export(
    store: Store, path: Path, task_ids: Collection[int], how: Export, force: bool
) -> Exported:
    _check_options(path, how)
    saving.check(store, path, force=force, suffixes=TABLE_SUFFIXES)
    done, is_workbook = Exported(), path.suffix.lower() == ".xlsx"
    with store.read():
        tasks = among(store, task_ids)
        # Reviews may go on while the file is written.
        logged: dict[str, Any] = {
            "revision": max(store.of_task(one.id).log.revision() for one in tasks)
        }
        if how.redcap:
            table = _for_redcap(store, tasks, how, how.redcap, done)
        elif how.by == "patient":
            table = _by_patient(store, tasks, how, is_workbook, done)
        else:
            table = _by_note(store, tasks, how, is_workbook, done)
        is_alone = len(tasks) == 1
        sheets: Sheets = {"": (table.header, table.rows)}
        if is_workbook and not is_alone:
            sheets = _hand_over(table, tasks)
            logged["data_sheet"] = header_checksum(sheets[DATA_SHEET][0])
        if not (is_alone and how.by == "note"):
            sheets = {**sheets, "Codebook": codebook_table.rows(tasks)}
        lists = {f"review_{'label' if is_alone else t.name}": saving.drop_down(t) for t in tasks}
        (name, first), *more = sheets.items()
        done.rows = write_table(
            path, *first, force=force, name=name, more_sheets=dict(more), lists=lists
        )
        done.remarks += _remarks(store, tasks, how)
    store.log.append(
        "export",
        of="labels" + " by patient" * (how.by == "patient") + " for REDCap" * bool(how.redcap),
        rows=done.rows,
        with_text=how.with_text or how.with_evidence or table.has_text,
        columns=list(map(checksum, done.carried)),
        **logged,
    )
    return done


def count_rows(store: Store, task_ids: Collection[int], how: Export) -> tuple[int, int]:
    """How many notes or patients pass the filter, and how many there are."""
    wanted = how.passing
    with store.read():
        if how.by == "note":
            passing = (_selected(store.of_task(task_id), wanted) for task_id in task_ids)
            return len(set().union(*passing)), sum(store.notes.counts().values())
        total = len(store.notes.by_patient())
        if not wanted.statuses:
            return total, total
        return sum(1 for _ in _patients(store, among(store, task_ids), wanted.statuses)), total


def _check_options(path: Path, how: Export) -> None:
    has_text = how.with_text or how.with_columns
    if how.by not in ("note", "patient"):
        raise InputError("An export is by note or by patient.")
    if how.redcap and (has_text or how.with_evidence or path.suffix.lower() != ".csv"):
        raise InputError("REDCap imports a .csv file of codes, with no text or evidence.")
    if how.by == "patient" and has_text:
        raise InputError("A patient has no one text. Use --with-evidence, or export by note.")
    if how.by == "patient" and (
        replace(how.wanted, statuses=()) != NoteFilter() or "failed" in how.wanted.statuses
    ):
        raise InputError(
            "A confidence or a failure is a note's, not a patient's. Choose patients by the "
            "statuses reviewed, accepted, predicted and pending."
        )


def _remarks(store: Store, tasks: Sequence[NamedTask], how: Export) -> Iterator[str]:
    if how.by == "patient":
        rules: dict[str, list[str]] = {}
        for one in tasks:
            rules.setdefault(roll_up.describe(one), []).append(one.name)
        yield from (f"For {listed(names)}, {rule}." for rule, names in rules.items())
    pending = sum(store.of_task(one.id).notes.counts()["pending"] for one in tasks)
    if pending and not how.passing.statuses:
        yield (
            f"Left {count(pending, 'pending answer')} blank. `predict` gives them answers; "
            "`predict --no-model` does so quickly."
        )


def _by_note(
    store: Store, tasks: Sequence[NamedTask], how: Export, weighted: bool, done: Exported
) -> _Table:
    """A note has a row if it passes the filter for any of the tasks."""
    stores, is_alone = [store.of_task(one.id) for one in tasks], len(tasks) == 1
    passing = [set(_selected(one, how.wanted)) for one in stores]
    note_ids = sorted(set().union(*passing))
    extras, has_comment, has_text = _side_columns(store, how, done)
    fields = _fields(store, note_ids) if how.with_text else []
    choices = tasks[0].task.answer_type.columns if how.with_text else ()
    annotated, says_who = store.notes.has_annotations(), len(reviewers.known(store)) > 1
    own = [*choices, *["flagged"] * annotated, *["comment"] * has_comment]
    own += ["reviewer" if is_alone else f"{one.name}_reviewer" for one in tasks] * says_who
    sampled, weights = _sample(store, tasks, "note") if weighted else ([], {})
    ours, answers = ["id"], []
    for one in tasks:
        answers.append(len(ours))
        ours += _columns(one.name, is_alone, how.with_evidence)

    def rest(note: Note) -> list[Cell]:
        values = dict(note.text.fields)
        cells: list[Cell] = [*map(note.extra.get, extras), *map(values.get, fields)]
        cells += [json.dumps(note.text.choices, ensure_ascii=False) for _ in choices]
        cells += ["yes" if note.flagged else None] * annotated
        return cells + [note.comment or None] * has_comment

    def rows(block: Sequence[int]) -> Iterator[list[Cell]]:
        found: list[list[Cell]] = [[] for _ in block]
        names: list[list[Cell]] = [[] for _ in block]
        for one, own_store, passed in zip(tasks, stores, passing, strict=True):
            notes = own_store.notes.get(block)
            said = _evidence(own_store, notes) if how.with_evidence else []
            for at, (row, note) in enumerate(zip(found, notes, strict=True)):
                row += _cells(one.task, note, is_alone, note.id in passed)
                row += said[at : at + 1]
                names[at] += [note.reviewer] * says_who
        for row, note, who in zip(found, notes, names, strict=True):
            yield [note.key, *row, *rest(note), *who, *weights.get(note.id, ())]

    texts = list(_unclashed(fields, [*ours, *own, *sampled]))
    theirs = dict(enumerate(_unclashed(extras, [*ours, *texts, *own, *sampled]), len(ours)))
    ids = [at for at, name in theirs.items() if side_columns.is_id(name)]
    return _Table(
        [*ours, *theirs.values(), *texts, *own, *sampled],
        chain.from_iterable(map(rows, _blocks(note_ids, len(tasks)))),
        [0, *ids],
        answers,
        [at for at in theirs if at not in ids and extras[at - len(ours)] not in has_text],
        bool(has_text),
    )


def _columns(name: str, is_alone: bool, with_evidence: bool) -> list[str]:
    if is_alone:
        return [*COLUMNS[1:], *["evidence"] * with_evidence]
    columns = [name, f"{name}_status", f"{name}_confidence", f"review_{name}"]
    return columns + [f"{name}_evidence"] * with_evidence


def _cells(task: Task, note: Note, is_alone: bool, passes: bool) -> list[Cell]:
    """An answer that the filter does not pass is left out, though its note has a row."""
    best = _cell(task, note, note.answer if passes else None)
    reviewed = _cell(task, note, note.reviewed if note.status == "reviewed" else None)
    predicted = None if note.status in ("pending", "not applicable") else note.suggested
    confidence = round(note.confidence or 0, 4) if predicted else None
    if is_alone:
        return [best, note.status, reviewed, _cell(task, note, predicted), confidence]
    return [best, note.status, confidence, reviewed]


def _cell(task: Task, note: Note, answer: Answer | None) -> Cell:
    if answer is None:
        return None
    return note.text.choices[answer.label] if note.text.choices else task.answer_type.cell(answer)


def _side_columns(store: Store, how: Export, done: Exported) -> tuple[list[str], bool, set[str]]:
    """The other columns to carry, whether to carry comments, and which of them are free text."""
    names: list[str] = store.state.get("columns", [])
    asked = set(map(name_key, how.with_columns))
    known = {"comment", *map(name_key, names)}
    if unknown := [name for name in how.with_columns if name_key(name) not in known]:
        raise InputError(f"The notes have no column {unknown[0]!r}. They have: {listed(names)}.")
    free = side_columns.free_text(side_columns.counted(imports.other_columns(store.db), names))
    comments = Counter(imports.comments(store.db))
    has_comment = store.notes.has_annotations()
    if has_comment and side_columns.free_text({"": comments}):
        free.append("comment")
    withheld = [name for name in free if not how.with_text and name_key(name) not in asked]
    done.carried = [name for name in names if name not in withheld]
    if done.carried:
        done.remarks.append(f"It has these of your other columns: {', '.join(done.carried)}.")
    if withheld:
        done.remarks.append(
            f"Left out, as they hold free text: {', '.join(withheld)}. --with-text or "
            "--with-column NAME brings them."
        )
    return done.carried, has_comment and "comment" not in withheld, {*free} - {*withheld}


def _by_patient(
    store: Store, tasks: Sequence[NamedTask], how: Export, weighted: bool, done: Exported
) -> _Table:
    suffixes = ("", "_status", "_note", "_date", *("_evidence",) * how.with_evidence)
    sampled, weights = _sample(store, tasks, "patient") if weighted else ([], {})

    def cells(one: NamedTask, answers: Sequence[PatientAnswer]) -> Iterator[list[Cell]]:
        notes = [own.note for own in answers if own.note]
        said = iter(_evidence(store.of_task(one.id), notes) if how.with_evidence else ())
        for own in answers:
            if (note := own.note) is None:
                yield [None, own.status, *[None] * (len(suffixes) - 2)]
            else:
                best = _cell(one.task, note, own.answer)
                yield [best, own.status, note.key, note.date or None, *islice(said, 1)]

    def rows() -> Iterator[list[Cell]]:
        found, unordered = _patients(store, tasks, how.wanted.statuses), 0
        while block := list(islice(found, max(_CELLS_AT_ONCE // 10 // len(tasks), 1))):
            columns = [cells(t, [own[at] for _, _, own in block]) for at, t in enumerate(tasks)]
            for (patient, note_ids, answers), *parts in zip(block, *columns, strict=True):
                unordered += any(one.unordered for one in answers)
                yield [patient, *chain.from_iterable(parts), *weights.get(min(note_ids), ())]
        if unordered:
            done.remarks.append(
                f"The notes of {count(unordered, 'patient')} differ, and their dates do not tell "
                "which decides. Add the notes' file again, with its dates."
            )

    header = ["patient", *(one.name + suffix for one in tasks for suffix in suffixes)]
    return _Table([*header, *sampled], rows(), [0], range(1, len(header), len(suffixes)))


def _patients(
    store: Store, tasks: Sequence[NamedTask], statuses: Sequence[Status]
) -> Iterator[tuple[str, list[int], list[PatientAnswer]]]:
    """Those with an answer of one of these statuses. Their other answers keep only a status."""
    each = zip(store.notes.by_patient(), each_patient(store, tasks), strict=True)
    for (patient, note_ids), (_, answers) in each:
        if not statuses:
            yield patient, note_ids, answers
        elif any(one.status in statuses for one in answers):
            bare = [one if one.status in statuses else one._replace(note=None) for one in answers]
            yield patient, note_ids, bare


def _hand_over(table: _Table, tasks: Sequence[NamedTask]) -> Sheets:
    """First what a statistician loads: the ids, and a typed column for each task."""
    rows = list(table.rows)
    silent = {
        at: one.task.names[one.task.not_stated]
        for at, one in zip(table.answers, tasks, strict=True)
        if one.task.not_stated is not None
    }
    places = [*table.ids, *table.answers, *table.others]
    data = ([None if row[at] == silent.get(at) else row[at] for at in places] for row in rows)
    rest = [at for at in range(len(table.header)) if at not in table.others]
    rest.sort(key=lambda at: at not in table.ids)
    return {
        DATA_SHEET: ([table.header[at] for at in places], data),
        DETAILS_SHEET: ([table.header[at] for at in rest], ([r[at] for at in rest] for r in rows)),
    }


def _sample(
    store: Store, tasks: Sequence[NamedTask], by: By
) -> tuple[list[str], dict[int, list[Cell]]]:
    """The columns for the audit's sample, and their cells by each row's first note."""
    audited = (one for one in tasks if store.of_task(one.id).audits.in_force())
    surveys = {one.name: read_survey(store.of_task(one.id), by) for one in audited}
    drawn = {name: one for name, one in surveys.items() if one.in_sample.any()}
    columns = {
        f"{name}_": (one.in_sample.astype(int).tolist(), one.weights.round(6).tolist())
        for name, one in drawn.items()
    }
    first = next(iter(columns.values()), None)
    if first and len(drawn) == len(tasks) and all(own == first for own in columns.values()):
        columns = {"": first}
    rows = zip(*chain.from_iterable(columns.values()), strict=True)
    notes = next((one.notes for one in drawn.values()), [])
    header = [prefix + name for prefix in columns for name in ("in_sample", "weight")]
    return header, {min(own): list(cells) for own, cells in zip(notes, rows, strict=False)}


def _for_redcap(
    store: Store, tasks: Sequence[NamedTask], how: Export, place: Place, done: Exported
) -> _Table:
    coded, wanted = coded_tasks(tasks, place.form), how.passing
    answered: Iterable[tuple[Sequence[int], Sequence[Answer | None]]]
    if how.by == "patient":
        answered = (
            (note_ids, [one.answer if one.note else None for one in answers])
            for _, note_ids, answers in _patients(store, coded, wanted.statuses)
        )
    else:
        columns = [
            {note.id: note.answer for note in _notes(own, _selected(own, wanted))}
            for own in (store.of_task(one.id) for one in coded)
        ]
        answered = (([id], [c.get(id) for c in columns]) for id in sorted(set().union(*columns)))
    records = RedcapTable(store, coded, place)
    table = _Table(*records.table(answered, how.by == "patient"))
    done.remarks += records.remarks()
    if left := [one.name for one in tasks if not one.rules.redcap]:
        done.remarks.append(f"Left out, as they are not in the dictionary: {listed(left)}.")
    if wanted != how.wanted:
        done.remarks.append(
            "It holds only answers that a person confirmed, as REDCap cannot tell a prediction "
            "from one. --with-predictions writes those too."
        )
    elif wanted.statuses != ("reviewed",):
        done.remarks.append("It holds unconfirmed predictions, and REDCap will not show which.")
    return table


def _selected(store: Store, wanted: NoteFilter) -> list[int]:
    if wanted.min_confidence is None:
        return store.notes.matching(wanted)
    # A pending note may have a provisional guess, whose confidence belongs to no label.
    statuses = tuple(status for status in wanted.statuses or STATUSES if status != "pending")
    return store.notes.matching(replace(wanted, statuses=statuses)) if statuses else []


def _evidence(store: Store, notes: Sequence[Note]) -> list[str | None]:
    from robust_icl_tui.workflow.evidence import deciding_sentences

    found = zip(notes, deciding_sentences(store, notes), strict=True)
    return [None if note.answer is None else sentence or None for note, sentence in found]


def _blocks(note_ids: Sequence[int], tasks: int = 1) -> Iterator[Sequence[int]]:
    size = min(_CELLS_AT_ONCE // tasks, 2000)
    return (note_ids[start : start + size] for start in range(0, len(note_ids), size))


def _notes(store: Store, note_ids: Sequence[int]) -> Iterator[Note]:
    return chain.from_iterable(map(store.notes.get, _blocks(note_ids)))


def _fields(store: Store, note_ids: Sequence[int]) -> list[str]:
    names = (name for note in _notes(store, note_ids) for name, _ in note.text.fields)
    return list(dict.fromkeys(names)) or ["text"]


def _unclashed(names: Sequence[str], ours: Sequence[str]) -> Iterator[str]:
    reserved = {name_key(name) for name in ours}
    taken = reserved | {name_key(name) for name in names}
    for name in names:
        if name_key(name) in reserved:
            while name_key(name) in taken:
                name = f"input_{name}"
            taken.add(name_key(name))
        yield name
