"""`Project`: the Python API, with the same verbs as the command line."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from robust_icl_tui.codebook.answers import Typed
from robust_icl_tui.codebook.named_task import DEFAULT_NAME, NamedTask
from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.interface import Engine, Hardware
from robust_icl_tui.store import files
from robust_icl_tui.store.notes import Note
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import models, reviewing, tasks
from robust_icl_tui.workflow.agreement.verbs import ReviewerVerbs
from robust_icl_tui.workflow.audit.verbs import AuditVerbs
from robust_icl_tui.workflow.browsing import BrowsingVerbs
from robust_icl_tui.workflow.codebook import editing, sheet
from robust_icl_tui.workflow.maintenance.verbs import MaintenanceVerbs
from robust_icl_tui.workflow.source_verbs import SourceVerbs
from robust_icl_tui.workflow.summary.verbs import SummaryVerbs
from robust_icl_tui.workflow.table_verbs import TableVerbs

PathLike = str | os.PathLike[str]


class Project(
    AuditVerbs,
    BrowsingVerbs,
    MaintenanceVerbs,
    ReviewerVerbs,
    SourceVerbs,
    SummaryVerbs,
    TableVerbs,
):
    """One project file, open for one thread. Every failure is a `RobustIclError`."""

    def __init__(
        self,
        path: PathLike,
        *,
        model: str | None = None,
        passphrase: str | None = None,
        reviewer: str | None = None,
        hardware: Hardware | None = None,
        engine: Engine | None = None,
        task_name: str | None = None,
    ) -> None:
        self.path, self.hardware = Path(path), hardware or Hardware()
        store = Store.open(
            self.path, passphrase or os.environ.get("ROBUST_ICL_PASSPHRASE"), reviewer
        )
        self._given_engine = engine
        try:
            self._open(store, task_name)
            if model:
                self.use_model(model)
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(
        cls,
        path: PathLike,
        question: str | None = None,
        labels: Iterable[str | Label] = (),
        *,
        task: Task | None = None,
        codebook: PathLike | Sequence[NamedTask] | None = None,
        model: str | None = None,
        embedder: str | None = None,
        passphrase: str | None = None,
        force: bool = False,
        **opening: Any,
    ) -> Self:
        """With no labels, they come from the first examples. A passphrase encrypts the file."""
        named = tuple(Label(one.strip()) if isinstance(one, str) else one for one in labels)
        listed = editing.tasks_of(
            [
                NamedTask(
                    opening.get("task_name") or DEFAULT_NAME, task or Task(question or "", named)
                )
            ]
            if codebook is None
            else codebook
        )
        with files.created(Path(path), passphrase, force=force) as db, db.write():
            store = Store(db, opening.get("reviewer"))
            tasks.add_tasks(store, listed)
            models.choose(store, model, embedder)
        return cls(path, passphrase=passphrase, **opening)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop_engine()
        self.store.close()

    def note(self, id: str) -> Note:
        if not (known := self.store.notes.find(id)):
            raise InputError(f"No note has the id {id!r}.")
        return self.store.notes.get(known[:1])[0]

    def review(self, id: str, label: Typed | None) -> None:
        """Give a note its true answer, or say with None only that its suggestion is wrong."""
        note = self.one_task().note(id)
        answer = None if label is None else reviewing.find_answer(self.task, note, str(label))
        reviewing.review(self.store, note, answer)

    def undo(self) -> str | None:
        """Take back this reviewer's last review or skip. Gives its note's id."""
        undone = sheet.undo(self.store, self.task_ids)
        return undone and self.store.notes.get([undone.note_id])[0].key
