"""An open project file, with one attribute for each group of tables."""

from pathlib import Path

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.store import files
from robust_icl_tui.store.audits import Audits
from robust_icl_tui.store.codebook import FIRST_TASK, Codebook
from robust_icl_tui.store.connection import Connection
from robust_icl_tui.store.examples import Examples
from robust_icl_tui.store.log import Log, current_user
from robust_icl_tui.store.notes import Notes
from robust_icl_tui.store.predictions import Predictions
from robust_icl_tui.store.prompts import Prompts
from robust_icl_tui.store.reviews import Reviews
from robust_icl_tui.store.sources import Sources
from robust_icl_tui.store.state import State, TaskState
from robust_icl_tui.store.texts import Texts
from robust_icl_tui.store.wordings import Wordings


class Store:
    """The file as one task sees it, for one thread.

    Texts, notes, `state` and `codebook` are shared by all tasks; the rest is this task's own.
    Changes that belong together go inside `with store.write():`.
    """

    def __init__(self, db: Connection, who: str | None = None, task_id: int = FIRST_TASK) -> None:
        self.db, self.task_id = db, task_id
        self.write, self.read, self.close = db.write, db.read, db.close
        self.log = Log(db, who or current_user(), task_id)
        self.state, self.task_state = State(db), TaskState(db, task_id)
        self.codebook, self.wordings = Codebook(db), Wordings(db, task_id)
        self.texts = Texts(db)
        self.sources = Sources(db, task_id)
        self.examples = Examples(db, task_id)
        self.notes = Notes(db, task_id)
        self.reviews = Reviews(db, self.log)
        self.prompts = Prompts(db, task_id)
        self.predictions = Predictions(db, self.log)
        self.audits = Audits(db, self.log)
        self._siblings = {task_id: self}

    @classmethod
    def open(cls, path: Path, passphrase: str | None = None, who: str | None = None) -> "Store":
        """On the first task that is not retired."""
        return cls(files.connect(path, passphrase), who).of_active_tasks()[0]

    @property
    def task(self) -> Task:
        """The wording in force."""
        return self.wordings.get(self.wordings.latest_id())

    @property
    def named(self) -> NamedTask:
        return self.codebook.get(self.task_id)

    def of_task(self, task_id: int) -> "Store":
        """The file as another task sees it, on the same connection."""
        if task_id not in self._siblings:
            self._siblings[task_id] = Store(self.db, self.log.who, task_id)
            self._siblings[task_id]._siblings = self._siblings
        return self._siblings[task_id]

    def of_each_task(self) -> list["Store"]:
        """In the codebook's order, retired tasks too."""
        return [self.of_task(row.id) for row in self.codebook.rows()]

    def of_active_tasks(self) -> list["Store"]:
        return [self.of_task(row.id) for row in self.codebook.rows() if not row.retired]

    def add_task(self, name: str, task: Task) -> "Store":
        with self.write():
            store = self.of_task(self.codebook.add(name))
            store.log.append("task", wording_id=store.wordings.add(task))
        return store

    def retire(self, prompt_ids: list[int] | None = None, *, spare_certified: bool = False) -> None:
        """Stop relying on some prompts, or on all: they lose their seats, and their votes."""
        if prompt_ids == []:
            return
        if prompt_ids is None:
            self.prompts.unseat_all()
        else:
            self.prompts.unseat(prompt_ids)
        self.predictions.make_stale(prompt_ids, spare_certified=spare_certified)
