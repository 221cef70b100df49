"""Asking for second opinions: from whom, on how many notes, and where they will answer."""

from typing import Any

from textual import on
from textual.widgets import Input, Select, Static

from robust_icl_tui.errors import InputError, RobustIclError
from robust_icl_tui.tui.agreement.blind import SecondOpinionScreen
from robust_icl_tui.tui.text import plain
from robust_icl_tui.tui.widgets.dialogs import Field
from robust_icl_tui.tui.widgets.fields import Dropdown, Row
from robust_icl_tui.tui.widgets.form import Step
from robust_icl_tui.tui.widgets.saving import SaveForm
from robust_icl_tui.words import count
from robust_icl_tui.workflow.project import Project


class SecondSampleScreen(SaveForm):
    HELP = """The second reviewer gets a random sample of the reviewed notes. Enriching draws a
    quarter of it from the notes that have a rare label, and the figures are weighted back. To
    extend a sample, give the same name and a larger size."""
    DEFAULT_CSS = "SecondSampleScreen #advice { color: $muted; padding-left: 16; height: 3; }"

    def __init__(self, project: Project, reviewer: str = "") -> None:
        self._reviewer, self._how_many = Field(reviewer, placeholder="Their name"), Field()
        self._by = Dropdown([("Notes", False), ("Patients, with all their notes", True)], False)
        rare = [(name, name) for name in project.rare_labels()]
        self._enrich = Dropdown([("No label", ""), *rare], "")
        self._where = Dropdown([("Here, in this window", False), ("In a spreadsheet", True)], False)
        self._file = Field("second-review.xlsx")
        self._file_row, self._advice = Row("File name", self._file), Static(id="advice")
        enrich_row = Row("Enrich", self._enrich)
        enrich_row.display = bool(rare)
        step = Step(
            Row("Reviewer", self._reviewer),
            Row("Draw", self._by),
            enrich_row,
            Row("How many", self._how_many, spaced=False),
            self._advice,
            Row("They answer", self._where),
            self._file_row,
        )
        super().__init__(project, "Ask for second opinions", self._file, step)
        self._bar.describe("on a blind random sample of the reviewed notes")

    @on(Select.Changed)
    @on(Input.Submitted)
    @on(Input.Blurred)
    def _advise(self) -> None:
        self._file_row.display = self._where.chosen
        unit = "patient" if self._by.chosen else "note"
        try:
            advice = self.project.advise_second_review(
                self._reviewer.value.strip() or "?",
                by_patient=self._by.chosen,
                enrich=self._enrich.chosen,
            )
        except RobustIclError as error:
            self._advice.update(plain(str(error)))
            return
        self._how_many.placeholder = str(advice.size)
        self._advice.update(
            f"{advice.size:,} of the {count(advice.available, unit)} should give kappa an "
            "interval of about ±0.15."
            if advice.is_enough
            else f"Even all {count(advice.available, unit)} will leave kappa a wide interval."
        )

    async def submit(self) -> None:
        typed = self._how_many.value.strip().replace(",", "")
        if typed and not typed.isdecimal():
            raise InputError("Type how many as a number, such as 100.")
        how: dict[str, Any] = {
            "reviewer": self._reviewer.value,
            "size": int(typed) if typed else None,
            "by": "patient" if self._by.chosen else None,
            "enrich": self._enrich.chosen,
        }
        if self._where.chosen:
            path = self.target()

            def save(project: Project, force: bool) -> str:
                sample = project.second_review(path, force=force, **how)
                return f"{count(sample.notes, 'note')}, with their text,"

            await self.write(path, save)
        elif await self.app.wait_until_free():
            sample = self.project.second_review(None, **how)
            self.app.switch_screen(SecondOpinionScreen(sample.reviewer))
