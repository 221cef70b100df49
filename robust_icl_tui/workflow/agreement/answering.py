"""Giving second opinions, at the keyboard or in a sheet. Neither shows anything but the text."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.errors import ProjectError
from robust_icl_tui.files.writing import Cell, named_last
from robust_icl_tui.store import second_opinions
from robust_icl_tui.store.second_opinions import Opinion
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import reviewers
from robust_icl_tui.workflow.agreement import sampling
from robust_icl_tui.workflow.exports import saving


class BlindNote(NamedTuple):
    """A note with no suggestion, evidence, review, comment or other column."""

    id: int
    key: str
    text: Text
    questions: list[NamedTask]
    """In the codebook's order, less those that this reviewer's own answers rule out."""
    given: dict[int, Answer | None]
    """This reviewer's own answers, by task."""

    @property
    def asking(self) -> NamedTask:
        return next(one for one in self.questions if one.id not in self.given)


class SampleProgress(NamedTuple):
    reviewer: str
    notes: int
    awaited: int


def progress(store: Store) -> list[SampleProgress]:
    """Of each reviewer who has a sample."""
    with store.read():
        samples = defaultdict(list)
        for one in second_opinions.opinions(store.db):
            samples[one.reviewer].append(one)
        return [
            SampleProgress(
                name, len({one.note_id for one in own}), len(sampling.awaited(store, own))
            )
            for name, own in sorted(samples.items())
        ]


def next_note(store: Store, reviewer: str) -> tuple[BlindNote | None, SampleProgress]:
    with store.read():
        own = second_opinions.opinions(store.db, reviewer)
        awaited = sampling.awaited(store, own)
        done = SampleProgress(reviewer, len({one.note_id for one in own}), len(awaited))
        if not awaited:
            return None, done
        [note] = store.notes.get(awaited[:1])
        own = [one for one in own if one.note_id == note.id]
        given = {one.task_id: one.answer for one in own if one.answer_id}
        questions = sampling.questions(store.codebook.tasks(retired=True), own)
        return BlindNote(note.id, note.key, note.text, questions, given), done


def answer(store: Store, reviewer: str, note_id: int, task_id: int, given: Answer | None) -> None:
    """None is "cannot tell"."""
    own = store.of_task(task_id)
    with store.write(), reviewers.acting_as(store, reviewer):
        if (asked := _asked(own, note_id)) is None or asked.answer_id:
            raise ProjectError("That note no longer awaits this second opinion.")
        [note] = own.notes.get([note_id])
        if given:
            own.task.answer_type.check(given, note.text)
        second_opinions.answer(store.db, own.log, note_id, given)


def take_back(store: Store, reviewer: str, note_id: int, task_id: int) -> None:
    """For a slip, before the reviewer can have seen the first answer."""
    own = store.of_task(task_id)
    with store.write(), reviewers.acting_as(store, reviewer):
        if (note_id, task_id) in second_opinions.settlements(store.db):
            raise ProjectError("That note has been settled, so its second opinion stays.")
        if (asked := _asked(own, note_id)) and asked.answer_id:
            second_opinions.take_back(store.db, own.log, asked)


@named_last()
def write_sheet(
    store: Store,
    path: Path,
    reviewer: str,
    size: int | None = None,
    *,
    by_patient: bool | None = None,
    enrich: str | None = None,
    task_ids: Sequence[int] | None = None,
    force: bool = False,
) -> sampling.SecondSample:
    """Draw, and write the whole sample with that reviewer's own answers so far, or do neither."""
    saving.check(store, path, force=force)
    with store.write():
        sample = sampling.draw(
            store, reviewer, size, by_patient=by_patient, enrich=enrich, task_ids=task_ids
        )
        tasks = [one for one in store.codebook.tasks() if not task_ids or one.id in task_ids]
        own = {
            (one.note_id, one.task_id): one
            for one in second_opinions.opinions(store.db, sample.reviewer)
            if not task_ids or one.task_id in task_ids
        }
        saving.save_sheet(
            store,
            path,
            tasks,
            sampling.reading_order(list(own.values())),
            lambda task, note: _typed(task, own.get((note.id, task.id))),
            of="second reviewer's sample",
            named=len(tasks) > 1,
            force=force,
        )
    return sample


def _typed(named: NamedTask, opinion: Opinion | None) -> Cell:
    if not (opinion and opinion.answer_id):
        return None
    if opinion.answer is None:
        return "cannot tell" if named.task.find("cannot tell") is None else None
    return named.task.answer_type.cell(opinion.answer)


def _asked(store: Store, note_id: int) -> Opinion | None:
    own = second_opinions.opinions(store.db, store.log.who, note_id)
    return next((one for one in own if one.task_id == store.task_id), None)
