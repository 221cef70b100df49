"""Which of a project's tasks its verbs act on: all of them, or the one that was named."""

import copy
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.codebook import editing, tasks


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

    def change_codebook(
        self, codebook: str | os.PathLike[str] | Sequence[NamedTask], *, reword: bool = False
    ) -> editing.CodebookChange:
        """Add its new tasks and update the others, by name. Tasks that it lacks stay."""
        change = editing.apply(self.store, editing.tasks_of(codebook), reword=reword)
        self.follow_codebook()
        return change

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
