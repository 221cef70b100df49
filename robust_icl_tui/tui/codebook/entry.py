"""The forms that give a codebook new questions: typed, as a list of findings, or from a file."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from textual import on

from robust_icl_tui.codebook.named_task import NamedTask, is_yes_no
from robust_icl_tui.codebook.task import Label
from robust_icl_tui.tui.codebook.fields import QuestionFields, RuleFields
from robust_icl_tui.tui.importing.browser import FileBrowser
from robust_icl_tui.tui.widgets.dialogs import Field, Notice
from robust_icl_tui.tui.widgets.fields import Lines, Row, hint
from robust_icl_tui.tui.widgets.form import Form, Step
from robust_icl_tui.tui.widgets.labels import LabelPicker
from robust_icl_tui.words import count
from robust_icl_tui.workflow.codebook import drafting

Accept = Callable[[Form[None], list[NamedTask]], Awaitable[object]]
"""Takes the tasks, or raises the error that the form then shows."""


class _Typed(Form[None]):
    def __init__(self, title: str, step: Step, accept: Accept) -> None:
        step.NEXT, step.BACK = "Save", "Cancel"
        super().__init__("Codebook", title, step)
        self._accept = accept

    def typed(self) -> list[NamedTask]:
        raise NotImplementedError

    async def submit(self) -> None:
        await self._accept(self, self.typed())
        self.dismiss()


class EntryScreen(_Typed):
    HELP = """Terms are words or stems that say where in a note to look, such as "effusion,
    atelecta". For a yes/no question they point to yes. To point to another label, name it: "large:
    massive, huge | small: trace". A check ties answers together, by their column names."""
    DEFAULT_CSS = "EntryScreen Lines { height: 4; }"

    def __init__(self, old: NamedTask | None, others: Sequence[NamedTask], accept: Accept) -> None:
        self._old, self._others = old, others
        self._question = QuestionFields(
            old.task if old else None,
            "e.g. Is there an effusion? How many nodes were examined?",
            "Leave empty for yes or no. Or type one on each line",
        )
        terms = " | ".join(drafting.terms_of(old.task)) if old else ""
        self._terms = Field(terms, "Optional. Words to look for: effusion, fluid")
        self._rules = RuleFields(old, others, grouping=old is not None and is_yes_no(old.task))
        step = Step(self._question, Row("Terms", self._terms, spaced=False), self._rules)
        super().__init__(old.name if old else "A new question", step, accept)

    def typed(self) -> list[NamedTask]:
        cells = self._question.cells | {
            "terms": self._terms.value,
            "positive": self._rules.positive,
        }
        draft = drafting.Typed(cells["question"], self._rules.column, self._rules.rules)
        return [drafting.question(draft, cells, self._question.labels, self._old, self._others)]


class FindingsScreen(_Typed):
    DEFAULT_CSS = """
    FindingsScreen Lines, FindingsScreen #findings { height: 1fr; }
    FindingsScreen RuleFields { margin-top: 1; }
    """

    def __init__(self, others: Sequence[NamedTask], accept: Accept) -> None:
        self._others = others
        self._question = Field("Does the note show …?")
        self._findings = Lines(placeholder="e.g. Cardiomegaly\nPleural effusion = effusion, fluid")
        self._rules = RuleFields(None, others, unnamed="Optional. What their columns begin with")
        findings = Row("Findings", self._findings, spaced=False)
        findings.id = "findings"
        about = "Type or paste one on each line. Words that point to it may follow an =."
        step = Step(
            hint(about), findings, self._rules, Row("Question", self._question, spaced=False)
        )
        super().__init__("A list of findings", step, accept)

    def typed(self) -> list[NamedTask]:
        draft = drafting.Typed(self._question.value, self._rules.column, self._rules.rules)
        return drafting.findings(draft, self._findings.values, self._others)


class CodebookFileScreen(Form[None]):
    def __init__(self, folder: Path, accept: Accept) -> None:
        about = (
            "Choose a spreadsheet with the columns name and question, and perhaps labels, type and "
            "terms; a TOML file; or a REDCap data dictionary."
        )
        self._browser = FileBrowser(about, folder, takes_folders=False, also=(".toml",))
        self._browser.NAME, self._browser.NEXT = "", "Read"
        super().__init__("Codebook", "From a file", self._browser)
        self._accept = accept

    def action_submit(self) -> None:
        self._browser.choose()

    @on(FileBrowser.Picked)
    def _picked(self, event: FileBrowser.Picked) -> None:
        self.attempt(partial(self._read, event.path))

    async def _read(self, path: Path) -> None:
        read = partial(drafting.read_codebook, path)
        try:
            found = await self.off_thread(f"Reading {path.name}", read)
        except drafting.TooManyFields as error:
            forms = [Label(form, count(size, "question")) for form, size in error.forms.items()]
            picker = LabelPicker(forms, "It has too many questions. Read which form?")
            if (at := await self.app.push_screen_wait(picker)) is None:
                return
            found = await self.off_thread(f"Reading {path.name}", partial(read, [forms[at].name]))
        await self._accept(self, found.tasks)
        if found.left_out:
            await self.app.push_screen_wait(
                Notice("What was not taken as it stands", "\n\n".join(found.left_out))
            )
        self.dismiss()


def adding(way: str, tasks: Sequence[NamedTask], folder: Path, accept: Accept) -> Form[None]:
    """The form for one of `CodebookList`'s ways to add."""
    if way == "file":
        return CodebookFileScreen(folder, accept)
    return FindingsScreen(tasks, accept) if way == "findings" else EntryScreen(None, tasks, accept)
