"""The steps of a new project's set-up."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Input, Static
from textual.widgets.option_list import Option

from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.interface import Hardware
from robust_icl_tui.tui.codebook.fields import QuestionFields
from robust_icl_tui.tui.project.models import ModelList
from robust_icl_tui.tui.text import line, plain
from robust_icl_tui.tui.widgets.fields import Listing, Row, heading, hint, padded
from robust_icl_tui.tui.widgets.form import Step
from robust_icl_tui.words import count
from robust_icl_tui.workflow.codebook import drafting
from robust_icl_tui.workflow.imports.previewing import ImportPlan
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.recommending import Workload


def _offer(id: str, title: str, about: str) -> Option:
    return Option(Content.assemble((title, "bold"), "\n", (about, "not bold")), id=id)


class Greeting(Step):
    NEXT = ""
    BACK = "Quit"
    DEFAULT_CSS = "Greeting Listing { height: auto; margin-bottom: 1; }"

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def compose(self) -> ComposeResult:
        yield heading(
            "Answer questions about clinical notes, with a model that runs on this machine"
        )
        yield hint(
            "\nIt suggests each answer and shows the words behind it. You mark it correct or wrong "
            "with one key, and it learns from that. No note leaves the machine."
        )
        yield Listing(
            _offer("new", "Start with one question", "A choice of labels, a number or a date."),
            None,
            _offer(
                "codebook",
                "Start with several questions",
                "A whole form. Type it, or read a codebook or a REDCap data dictionary.",
            ),
            None,
            _offer(
                "demo", "Try the demo", "Synthetic patient messages to triage, ready to review."
            ),
        )
        yield hint(f"A new project is saved as {self._path.resolve()}")


class TaskStep(Step):
    NAME = "Question"
    DEFAULT_CSS = "TaskStep Lines { height: 8; }"

    def __init__(self) -> None:
        super().__init__()
        self._fields = QuestionFields(
            None,
            "e.g. Which specialty should see this patient?",
            "One on each line, then press Tab. Or leave this empty,\n"
            "and they are taken from your labelled examples",
        )

    def compose(self) -> ComposeResult:
        yield hint("What should be decided about each note? You can reword it later.")
        yield self._fields

    def is_begun(self) -> bool:
        return self._fields.is_begun

    def typed(self) -> Task:
        cells, labels = self._fields.cells, tuple(map(Label, self._fields.labels))
        return drafting.task(cells, ()) if cells["type"] else Task(cells["question"], labels)


class PassphraseStep(Step):
    NAME = "Passphrase"

    def compose(self) -> ComposeResult:
        yield hint(
            "The project file will hold your notes. With a passphrase it is encrypted, and nobody "
            "can read a copy of it without one. Leave both fields empty for no encryption."
        )
        yield Row("Passphrase", Input(password=True, placeholder="Optional"))
        yield Row("Once more", Input(password=True))
        yield Static("! A lost passphrase cannot be recovered, and neither can the project.")

    def typed(self) -> str | None:
        first, second = (field.value for field in self.query(Input))
        if first != second:
            raise InputError("The two passphrases differ. Type both again.")
        return first or None


class FilesStep(Step):
    NAME = "Files"
    DEFAULT_CSS = "FilesStep Listing { height: auto; margin-bottom: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [("tab", "onward")]

    _lacks_notes = True

    def compose(self) -> ComposeResult:
        yield hint(
            "Notes are the texts to answer. Examples are texts that someone has answered already. "
            "They are optional: with none, the app picks a varied set of your notes to start with."
        )
        yield Listing()
        yield Static(id="added")

    def point_at_notes(self) -> None:
        listing = self.query_one(Listing)
        listing.highlighted = listing.get_option_index("notes")
        self.screen.set_focus(listing)

    def action_onward(self) -> None:
        """Tab does not pass over the one file that a project needs."""
        if self._lacks_notes and not self.query_one(Listing).highlighted:
            self.point_at_notes()
        else:
            self.screen.focus_next()

    def show(self, project: Project, plans: Sequence[ImportPlan]) -> None:
        counts, task = project.status(), project.task
        self._lacks_notes = not counts["notes"]
        entries = [
            ("examples", "Add examples…", describe_examples(project)),
            ("notes", "Add notes…", count(counts["notes"], "note")),
        ]
        if plans:
            entries.append(("remove", "Take out the last file", plans[-1].file.path.name))
        self.query_one(Listing).fill(
            Option(padded(title, 26) + line(state), id=id) for id, title, state in entries
        )
        added = [line(f"✓ {plan.file.path.name} ({plan.kind})", 72) for plan in plans]
        labels = line(f"{count(len(task.labels), 'label')}: {', '.join(task.names)}", 220)
        if project.covers_several or task.answer_type.takes_value:
            names = [one.name for one in project.codebook]
            labels = line(f"{count(len(names), 'question')}: {', '.join(names)}", 220)
        listed = [labels, plain("")] if task.labels else []
        self.query_one("#added", Static).update(Content("\n").join([*listed, *added]))


class ModelStep(Step):
    """Last, so that the models' times are for the user's own notes and questions."""

    NAME = "Model"
    NEXT = "Start reviewing"

    def __init__(self, chosen: str, hardware: Hardware) -> None:
        super().__init__()
        self._first, self._hardware = chosen, hardware

    @property
    def chosen(self) -> str:
        return next((one.chosen for one in self.query(ModelList)), self._first)

    async def show(self, work: Workload | None) -> None:
        models = ModelList(self.chosen, self._hardware, work)
        await self.remove_children()
        await self.mount(models)


def describe_examples(project: Project) -> str:
    counts = max((one.example_counts() for one in project.each_task()), key=len)
    examples = count(sum(counts.values()), "example")
    return f"{examples} from {count(len(counts), 'source')}" if counts else examples
