"""The verbs of `Project` for its codebook, and which of its tasks the other verbs act on."""

import copy
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from robust_icl_tui.codebook.checks import Check
from robust_icl_tui.codebook.named_task import NamedTask, Rules
from robust_icl_tui.codebook.task import Label, Task, fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.store import checks
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import sources
from robust_icl_tui.workflow import tasks as wording
from robust_icl_tui.workflow.changing import Cost, cost_of
from robust_icl_tui.workflow.codebook import editing, patients, tasks

if TYPE_CHECKING:
    from robust_icl_tui.workflow.terms import ProposedTerm


@dataclass
class _Shared:
    """What a project has in common with the views of its tasks."""

    store: Store
    engine: Engine | None = None
    lost: set[int] = field(default_factory=set)
    """The tasks that a restored backup lacks, of which views may remain."""


class TaskScope:
    """The part of `Project` that knows of several tasks."""

    def _open(self, store: Store, task_name: str | None) -> None:
        self._shared, self._task_id = _Shared(store), store.task_id
        self._named = task_name is not None
        if task_name is not None:
            self._task_id = tasks.lookup(store, task_name).id

    @property
    def store(self) -> Store:
        """Internal: the file as the named task sees it, or else the first task."""
        if self._task_id in self._shared.lost:
            if self._named:
                raise InputError("The backup that was restored lacks this task. Choose another.")
            self._task_id = self._shared.store.task_id
        return self._shared.store.of_task(self._task_id)

    @store.setter
    def store(self, store: Store) -> None:
        self._shared.store = store

    @property
    def codebook(self) -> list[NamedTask]:
        """All the tasks in order, less the retired ones."""
        return self.store.codebook.tasks()

    @property
    def task_name(self) -> str:
        return self.store.named.name

    @property
    def is_narrowed(self) -> bool:
        return self._named

    @property
    def covers_several(self) -> bool:
        return len(self._task_ids) > 1

    def of_task(self, name: str | int) -> Self:
        """This project with one task in view. They share a connection and the models."""
        return self._view(tasks.lookup(self.store, name).id)

    def each_task(self) -> list[Self]:
        """A view of each task that the verbs cover."""
        return [self._view(task_id) for task_id in self._task_ids]

    def one_task(self) -> Self:
        """This project, for a verb that cannot cover several tasks."""
        if self.covers_several:
            raise InputError(
                "This project has several tasks. Choose one with --task-name: "
                f"{tasks.names(self.store)}."
            )
        self.follow_codebook()
        return self

    @property
    def task(self) -> Task:
        return self.store.task

    @property
    def retired_tasks(self) -> list[NamedTask]:
        return [one for one in self.store.codebook.tasks(retired=True) if one.retired]

    def status(self) -> dict[str, int]:
        """The examples, the notes, and the notes by status. All but `notes` sum over the tasks."""
        totals = Counter({"examples": 0, "notes": 0})
        with self.store.read():
            for one in self.each_task():
                counts = one.store.notes.counts()
                totals.update({"examples": sum(one.example_counts().values())})
                totals.update({str(name): number for name, number in counts.items()})
                totals["notes"] = sum(counts.values())
        return dict(totals)

    def example_counts(self) -> dict[int, int]:
        """Internal: by the source's id."""
        return self.store.examples.counts()

    def count_stale(self) -> int:
        return sum(one.store.predictions.count_stale() for one in self.each_task())

    def exclude(self, source: str) -> None:
        self._set_excluded(source, True)

    def include(self, source: str) -> None:
        self._set_excluded(source, False)

    def _set_excluded(self, source: str, excluded: bool) -> None:
        """For each task that the source has examples of."""
        with self.store.write():
            stores = [one.store for one in self.each_task()]
            holding = [s for s in stores if fold(source) in (fold(n.name) for n in s.sources.all())]
            for store in holding or stores[:1]:
                sources.set_excluded(store, sources.find_source(store, source), excluded)

    def proposed_terms(self) -> list["ProposedTerm"]:
        from robust_icl_tui.workflow.terms import propose_terms

        return propose_terms(self.store)

    def missing_terms(self) -> list[str]:
        """Internal: a sentence for each task with terms that no note holds."""
        from robust_icl_tui.workflow.terms import missing_terms

        return missing_terms(self.store)

    def change_codebook(
        self,
        codebook: str | os.PathLike[str] | Sequence[NamedTask],
        *,
        reword: bool = False,
        forms: Sequence[str] = (),
    ) -> editing.CodebookChange:
        """Add its new tasks and update the others, by name. What it does not mention stays."""
        change = editing.apply(self.store, editing.tasks_of(codebook, forms), reword=reword)
        self.follow_codebook()
        return change

    def add_tasks(self, new: Sequence[NamedTask]) -> None:
        wording.add_tasks(self.store, new)

    def add_task(self, task: Task, name: str | None = None, **edits: Any) -> Self:
        """With no labels it is yes/no. `edits` are those of `edit_task`. Gives a view of it."""
        return self.of_task(editing.add_question(self.store, task, name, **edits))

    def change_task(self, task: Task, *, new_question: bool = False) -> None:
        """Reword the task or add labels. Old labels are matched by their names and aliases.

        With `new_question` it asks something else, and is added beside the task that has answers.
        """
        if new_question:
            wording.ask_another_question(self.one_task().store, task)
        else:
            self.edit_task(task=task)

    def edit_task(self, **edits: Any) -> None:
        """Set columns of the codebook, such as `positive="no"` or `check="a <= b"`: all or none.

        It also takes `rename`, `move` and `retired`.
        """
        editing.edit(self.one_task().store, **edits)
        self.follow_codebook()

    def set_rules(self, name: str, rules: Rules, **edits: Any) -> None:
        """Internal: give the task a name and rules, with any other edits: all or none."""
        store = self.one_task().store
        with store.write():
            editing.edit(store, **edits)
            editing.set_rules(store, store.named.name, rules)
            editing.rename(store, store.named.name, name)

    def shift_task(self, name: str, by: int) -> None:
        """Internal: move it past its neighbour above (-1) or below (1)."""
        editing.shift(self.store, name, by)

    def retire(self, name: str, retired: bool = True) -> None:
        """Stop asking, predicting and exporting a task or a group, or start again."""
        editing.set_retired(self.store, name, retired)
        self.follow_codebook()

    def set_labels(self, labels: Sequence[Label]) -> None:
        """Internal: each takes the place, and so the answers, of the label at its index."""
        wording.change_task(self.one_task().store, replace(self.task, labels=tuple(labels)))

    def remove_label(self, name: str) -> None:
        """Only one that no review or example uses."""
        self.relabel(removed=[name])

    def merge_labels(self, name: str, into: str) -> None:
        self.relabel(merged={name: into})

    def relabel(self, removed: Sequence[str] = (), merged: Mapping[str, str] | None = None) -> None:
        """Internal: all of these changes, or none."""
        wording.relabel(self.one_task().store, removed, merged or {})

    def label_uses(self, label: int) -> str:
        """Internal: as in "2 reviews and 30 examples", or nothing."""
        return wording.describe_uses(self.store, label)

    def answers_under(self, task: Task) -> str:
        """Internal: in words, the answers that would stand for `task`, if its question is new."""
        return wording.describe_kept(self.store) * wording.needs_asking(self.store, task)

    def cost_of(self, change: Callable[[Self], object]) -> Cost:
        """Internal: what a change would outdate. It is tried, and taken back."""
        return cost_of(self.store, lambda _: change(self))

    def broken_checks(self) -> dict[int, list[Check]]:
        """The notes whose answers break a check, by the project's own ids."""
        with self.store.read():
            return checks.broken(self.store.db)

    def timeline(
        self, note_id: int, task_ids: Sequence[int] | None = None
    ) -> patients.Timeline | None:
        """Internal: of this note's patient, for these tasks or all. None if it has been erased."""
        return patients.timeline(self.store, note_id, task_ids)

    def follow_codebook(self) -> None:
        """Internal: unless a task was named, have the first one in view."""
        if not self._named:
            self._task_id = self._task_ids[0]

    @property
    def task_ids(self) -> list[int]:
        """Internal: the tasks that the verbs cover."""
        return self._task_ids

    @property
    def _task_ids(self) -> list[int]:
        stores = [self.store] if self._named else self.store.of_active_tasks()
        return [store.task_id for store in stores]

    @property
    def _engine(self) -> Engine | None:
        return self._shared.engine

    @_engine.setter
    def _engine(self, engine: Engine | None) -> None:
        self._shared.engine = engine

    def _view(self, task_id: int) -> Self:
        self._shared.lost.discard(task_id)  # a new task may have taken its id
        view = copy.copy(self)
        view._task_id, view._named = task_id, True
        return view
