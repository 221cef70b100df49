"""A project that is still being set up: it can be made again with other choices, or discarded."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.errors import RobustIclError
from robust_icl_tui.inference.interface import Hardware
from robust_icl_tui.store.drafts import remove_companions
from robust_icl_tui.workflow.imports.previewing import ImportPlan
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.recommending import Workload


def can_encrypt() -> bool:
    return find_spec("sqlcipher3") is not None


@dataclass(frozen=True)
class Choices:
    tasks: Sequence[NamedTask]
    passphrase: str | None = field(repr=False)


class Draft:
    """Each method opens the file for itself, so any thread may call it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.plans: list[ImportPlan] = []
        """What has been imported, in order."""
        self._made: Choices | None = None
        self._making = threading.RLock()  # so that quitting midway still leaves no file

    def make(self, choices: Choices) -> None:
        """Create the project, or create it again and import the same files into it."""
        if choices == self._made:
            return
        with self._making:
            self.discard()
            try:
                with Project.create(
                    self.path,
                    codebook=choices.tasks,
                    passphrase=choices.passphrase,
                ) as project:
                    self._made = choices
                    for plan in self.plans:
                        plan.run(project.store)
            except RobustIclError:
                self.discard()
                raise

    def remove_last(self) -> None:
        """The next `make` leaves out the last file, and the labels that only it brought."""
        self.plans.pop()
        self.discard()

    def open(self) -> Project:
        assert self._made
        return Project(self.path, passphrase=self._made.passphrase)

    def workload(self) -> Workload | None:
        """What a model would have to read of the notes so far."""
        with self.open() as project:
            return project.workload()

    def finish(self, model: str, hardware: Hardware) -> Project:
        """The project, which is no longer this draft's to discard."""
        assert self._made
        passphrase = self._made.passphrase
        project = Project(self.path, model=model, passphrase=passphrase, hardware=hardware)
        self._made = None
        return project

    def discard(self) -> None:
        """Delete the file, but only if this draft made it."""
        with self._making:
            if self._made:
                self.path.unlink(missing_ok=True)
                remove_companions(self.path)
                self._made = None
