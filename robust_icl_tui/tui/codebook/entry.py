"""The forms that give a codebook new questions: typed, as a list of findings, or from a file."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from textual import on

from robust_icl_tui.codebook.named_task import NamedTask, is_yes_no
from robust_icl_tui.tui.codebook.rules import RuleFields
from robust_icl_tui.tui.importing.browser import FileBrowser
from robust_icl_tui.tui.widgets.dialogs import Field, Notice
from robust_icl_tui.tui.widgets.fields import Lines, Row, hint
from robust_icl_tui.tui.widgets.form import Form, Step
from robust_icl_tui.workflow.codebook import drafting

Accept = Callable[[Form[None], list[NamedTask]], Awaitable[object]]
"""Takes the tasks, or raises the error that the form then shows."""


class _Typed(Form[None]):
    DEFAULT_CSS = "_Typed RuleFields { margin-top: 1; }"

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
    HELP = """Terms are words or stems that point to yes, such as "effusion, atelecta". With other
    answers, say whose they are: "large: massive, huge | small: trace". A denied term, as in
    "no effusion", is told apart."""
    DEFAULT_CSS = "EntryScreen Lines { height: 4; }"

    def __init__(self, old: NamedTask | None, others: Sequence[NamedTask], accept: Accept) -> None:
        self._old, self._others = old, others
        is_plain = old is None or is_yes_no(old.task)
        self._question = Field(old.task.question if old else "", "e.g. Is there an effusion?")
        answers = () if old is None or is_plain else old.task.names
        self._answers = Lines(answers, "Leave empty for yes or no. Or type one on each line")
        terms = " | ".join(drafting.terms_of(old.task)) if old else ""
        self._terms = Field(terms, "Optional. Words that point to yes: effusion, fluid")
        self._rules = RuleFields(old, others, grouping=old is not None and is_plain)
        step = Step(
            Row("Question", self._question),
            Row("Answers", self._answers),
            Row("Terms", self._terms, spaced=False),
            self._rules,
        )
        super().__init__(old.name if old else "A new question", step, accept)

    def typed(self) -> list[NamedTask]:
        draft = drafting.Typed(self._question.value, self._rules.column, self._rules.rules)
        answers, terms = self._answers.values, self._terms.value
        return [drafting.question(draft, answers, terms, self._old, self._others)]


class FindingsScreen(_Typed):
    DEFAULT_CSS = "FindingsScreen Lines { height: 1fr; } FindingsScreen #findings { height: 1fr; }"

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
            "Choose a spreadsheet with the columns name and question, and perhaps labels and "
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
        found = await self.off_thread(f"Reading {path.name}", partial(drafting.read_codebook, path))
        await self._accept(self, found.tasks)
        if found.left_out:
            await self.app.push_screen_wait(Notice("Left out", "\n\n".join(found.left_out)))
        self.dismiss()


def adding(way: str, tasks: Sequence[NamedTask], folder: Path, accept: Accept) -> Form[None]:
    """The form for one of `CodebookList`'s ways to add."""
    if way == "file":
        return CodebookFileScreen(folder, accept)
    return FindingsScreen(tasks, accept) if way == "findings" else EntryScreen(None, tasks, accept)
