"""Editing a task's terms, beside those that its question and its answers so far suggest."""

from textual import on
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from robust_icl_tui.tui.project.change import ChangeForm
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.fields import Lines, Listing, Row, hint, padded
from robust_icl_tui.tui.widgets.form import Step
from robust_icl_tui.words import count
from robust_icl_tui.workflow.codebook import drafting
from robust_icl_tui.workflow.project import Project
from robust_icl_tui.workflow.terms import ProposedTerm


class TermsScreen(ChangeForm):
    HELP = """A term of up to three letters is a whole word, one of four or five starts a word, and
    a longer one may stand anywhere in a word. “fall/fell” is two terms. A term that is denied,
    someone else's or only advised is told apart. Your reviews decide how much a term counts."""
    DEFAULT_CSS = "TermsScreen Lines { height: 6; } TermsScreen Listing { height: 8; width: 1fr; }"

    def __init__(self, project: Project) -> None:
        task = project.task
        self._plain = drafting.owner_of_plain_terms(task)
        self._terms = Lines(drafting.terms_of(task), "e.g. effusion")
        self._offers = Listing(Option("Looking through the notes…", disabled=True))
        self._proposed: list[ProposedTerm] = []
        about = "Words or stems to look for, one on each line. Enter takes an offer."
        if self._plain is None and not task.answer_type.takes_value:
            about += " After “LABEL:”, they point to that label."
        step = Step(
            hint(about), Row("Terms", self._terms), Row("Offered", self._offers, spaced=False)
        )
        super().__init__(project, f"Terms: {task.question}", step)

    def on_mount(self) -> None:
        self.run_worker(self._propose())

    async def _propose(self) -> None:
        with self.app.showing_errors():
            self._proposed = await self.with_project(
                "Looking", self.project, Project.proposed_terms
            )
        self._show()

    def _show(self) -> None:
        entries = [
            padded(self._written(one), 28, "bold")
            + line(f"stated in {count(one.notes, 'note')}" + " · from your answers" * one.learned)
            for one in self._proposed
        ]
        self._offers.fill(
            entries or [Option("Nothing more. Offers grow as you review.", disabled=True)]
        )

    def _written(self, one: ProposedTerm) -> str:
        is_plain = one.label == self._plain and ":" not in self._terms.text
        return one.term if is_plain else f"{self.project.task.names[one.label]}: {one.term}"

    @on(OptionList.OptionSelected)
    def _take(self, event: OptionList.OptionSelected) -> None:
        taken = self._written(self._proposed.pop(event.option_index))
        self._terms.text = "\n".join((*self._terms.values, taken))
        self._terms.scroll_end(animate=False)
        self._show()

    async def submit(self) -> None:
        missing: list[str] = []

        def change(own: Project) -> None:
            own.edit_task(terms=self._terms.text)
            missing.extend(own.missing_terms())

        await self.make(change)
        for words in missing:
            self.app.notify(words, severity="warning")
