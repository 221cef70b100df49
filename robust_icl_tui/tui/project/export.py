"""Exporting the labels: which notes or patients, with or without text, and to what file."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from textual import on
from textual.containers import Vertical
from textual.widgets import Checkbox, Input, Select, Static

from robust_icl_tui.codebook.named_task import NamedTask
from robust_icl_tui.codebook.roll_up import PositiveUnknown, in_doubt
from robust_icl_tui.errors import InputError
from robust_icl_tui.tui.codebook.positive import ask_positive
from robust_icl_tui.tui.widgets.dialogs import Confirm, Field
from robust_icl_tui.tui.widgets.fields import Dropdown, Row, Tick
from robust_icl_tui.tui.widgets.form import Step
from robust_icl_tui.tui.widgets.saving import SaveForm
from robust_icl_tui.words import count
from robust_icl_tui.workflow.exports.redcap import Place
from robust_icl_tui.workflow.exports.tables import TRAINING_SET, By, Export
from robust_icl_tui.workflow.lookups import STATUSES, NoteFilter, Status
from robust_icl_tui.workflow.project import Project

_FORMATS = {".xlsx": "Excel workbook", ".csv": "CSV", ".jsonl": "JSON Lines"}
_STATUSES: dict[Status, str] = {
    "reviewed": "Reviewed by a person",
    "accepted": "Accepted after an audit",
    "predicted": "Predicted, not reviewed",
    "pending": "Pending: no label yet",
    "failed": "Failed: could not be read",
}
_CONFIDENCES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_OWN = "My own choice"
_REDCAP = "REDCap"
_OF_PATIENTS = ("reviewed", "accepted", "predicted", "pending")


def _for_app(remark: str) -> str:
    return re.sub(r"(?<=\. )[^.]*(?:--|`)[^.]*\.", "", remark).strip()


class ExportScreen(SaveForm):
    HELP = """Each note is a row, with its id, its answers and your other columns. Answers typed
    into a review_ column can be imported as reviews. Your own reviews pass any confidence.
    A patient's row says whether a person confirmed each answer, and which note decided it."""
    DEFAULT_CSS = """
    ExportScreen Row > Vertical { height: auto; }
    ExportScreen #rows { text-style: bold; padding-left: 16; }
    """

    def __init__(self, project: Project, wanted: NoteFilter | None = None) -> None:
        self._base = wanted = wanted or NoteFilter()
        self._presets = {
            "All notes": NoteFilter(),
            "Training set: reviewed or confident": TRAINING_SET,
            "Reviewed notes only": NoteFilter(statuses=("reviewed",)),
        }
        if wanted not in self._presets.values():
            self._presets["Those listed on the Notes screen"] = wanted
        self._file = Field("labels.xlsx")
        self.project = project
        fields = [one.rules.redcap for one in self._tasks() if one.rules.redcap]
        forms = [(form, form) for form in dict.fromkeys(field.form for field in fields) if form]
        self._form = Dropdown([("Every form", ""), *forms], "")
        self._event = Field(placeholder="Its unique name, if not each note's own")
        formats = [(f"{name} ({end})", end) for end, name in _FORMATS.items()]
        if fields:
            formats.append(("For import into REDCap, in its codes (.csv)", _REDCAP))
        self._format = Dropdown(formats, ".xlsx")
        self._by: Dropdown[By] = Dropdown(
            [("Each note", "note"), ("Each patient", "patient")], "note"
        )
        names = [(name, name) for name in (*self._presets, _OWN)]
        self._preset = Dropdown(names, self._preset_of(wanted))
        self._ticks = {
            status: Tick(words, status in (wanted.statuses or STATUSES))
            for status, words in _STATUSES.items()
        }
        levels = sorted({*_CONFIDENCES, wanted.min_confidence or _CONFIDENCES[0]})
        options = [("Any", 0.0), *((f"At least {level:.0%}", level) for level in levels)]
        self._confidence = Dropdown(options, wanted.min_confidence or 0.0)
        self._text = Tick("Include it and all free text. It may identify patients")
        self._evidence = Tick("Include the deciding sentence, which is note text")
        step = Step(
            Row("File name", self._file, spaced=False),
            Row("Format", self._format),
            Row("Which notes", self._preset, spaced=False),
            *[Row("A row for", self._by, spaced=False)] * project.has_patients(),
            Row("Status", Vertical(*self._ticks.values()), spaced=False),
            Row("Confidence", self._confidence, spaced=False),
            Row("Note text", self._text, spaced=False),
            Row("Evidence", self._evidence),
            Row("REDCap form", self._form, spaced=False),
            Row("REDCap event", self._event),
            Static(id="rows"),
        )
        super().__init__(project, "Export", self._file, step)

    async def submit(self) -> None:
        path, how = self.target(), self._export()
        if how.by == "patient" and in_doubt(self._tasks(), by_patient=True):
            ask_positive(self.app, self._tasks(), self._submit_again, by_patient=True)
            return
        if "predicted" in self._ticked():
            if await self._waits_for_model():
                self.dismiss()
                return
            await self._offer_suggestions()
        if not (await self.with_project("Counting", self.project, self._counting()))[0]:
            raise InputError(
                f"No {how.by} passes these filters. Tick more, or lower the confidence."
            )
        if path.suffix.lower() not in _FORMATS and path.name:
            path = path.with_name(path.name + self._ending)

        remarks: list[str] = []

        def write(project: Project, force: bool) -> str:
            try:
                done = project.write_export(path, how, force=force)
            except InputError as error:
                words = re.sub(r" with --event|(?<=Give one): --event", " above", str(error))
                raise InputError(words.replace("--by patient", "a row for each patient")) from None
            remarks.extend(map(_for_app, done.remarks))
            return count(done.rows, "row" if how.redcap else how.by)

        await self.write(path, write, remarks)

    def _submit_again(self) -> None:
        self.call_later(self.action_submit)

    def _tasks(self) -> list[NamedTask]:
        return [one for one in self.project.codebook if one.id in self.project.task_ids]

    def _export(self) -> Export:
        event, is_coded = self._event.value.strip() or None, self._format.chosen == _REDCAP
        return Export(
            self._filter(),
            self._by.chosen,
            with_text=self._text.value and not self._text.disabled,
            with_evidence=self._evidence.value and not self._evidence.disabled,
            redcap=Place(form=self._form.chosen or None, event=event) if is_coded else None,
            with_predictions=True,  # the ticks decide
        )

    async def _waits_for_model(self) -> bool:
        work = await self.with_project("Counting", self.project, Project.model_work)
        if not (work.notes and self.app.inference):
            return False
        words = f"The language model needs {work}. Meanwhile you can go on reviewing."
        asking = Confirm("Let the model read first?", words, "Let it read", "Go on without it")
        if not await self.app.push_screen_wait(asking):
            return False
        self.app.activity.predicting_all, self.app.activity.run = True, None
        self.app.inference.predict_all()
        self.app.notify("The model is reading. Export again once it has finished.")
        return True

    async def _offer_suggestions(self) -> None:
        """A note that the model has not reached would be exported blank."""
        notes = await self.with_project("Counting", self.project, Project.count_suggested)
        words = (
            f"The language model has not read {count(notes, 'note')} yet. Their suggestions come "
            "from your terms, reviews and examples. Use them, marked as predicted, or leave those "
            "answers blank?"
        )
        asking = Confirm("Use the suggestions?", words, "Use them", "Leave blank")
        if notes and await self.app.push_screen_wait(asking):
            predict = partial(Project.predict_without_model, embed=False)
            await self.with_project("Predicting", self.project, predict)
            self.app.project_changed()

    @property
    def _ending(self) -> str:
        return ".csv" if self._format.chosen == _REDCAP else self._format.chosen

    def _wanted(self) -> NoteFilter:
        ticked = tuple(status for status in STATUSES if self._ticks[status].value)
        return replace(self._base, statuses=ticked, min_confidence=self._confidence.chosen or None)

    def _filter(self) -> NoteFilter:
        """With every status ticked there is no filter, so a row that no task applies to stays."""
        by_patient = self._by.chosen == "patient"
        wanted = NoteFilter() if by_patient else self._wanted()
        ticked = self._ticked()
        everything = len(ticked) == len(_OF_PATIENTS if by_patient else STATUSES)
        return replace(wanted, statuses=() if everything else ticked)

    def _ticked(self) -> tuple[Status, ...]:
        ticks = self._ticks
        return tuple(status for status in STATUSES if ticks[status].value and ticks[status].display)

    def _counting(self) -> Callable[[Project], tuple[int, int]]:
        how, any_ticked = self._export(), bool(self._ticked())

        def counted(project: Project) -> tuple[int, int]:
            try:
                passing, total = project.count_export(how)
            except PositiveUnknown:  # it is asked for when the file is written
                passing, total = project.count_export(replace(how, wanted=NoteFilter()))
            return passing * any_ticked, total

        return counted

    def _preset_of(self, wanted: NoteFilter) -> str:
        def key(one: NoteFilter) -> object:
            return replace(one, statuses=()), set(one.statuses or STATUSES)

        return next((name for name, one in self._presets.items() if key(one) == key(wanted)), _OWN)

    @on(Checkbox.Changed)
    def reload(self) -> None:
        wanted, by_patient = self._wanted(), self._by.chosen == "patient"
        is_coded = self._format.chosen == _REDCAP
        for status, tick in self._ticks.items():
            tick.display = not by_patient or status in _OF_PATIENTS
        self._confidence.disabled = self._preset.disabled = by_patient
        self._text.disabled, self._evidence.disabled = by_patient or is_coded, is_coded
        for row in self.query(Row):
            if {self._text, self._evidence, self._form, self._event} & {*row.children}:
                row.display = is_coded == bool({self._form, self._event} & {*row.children})
        self.app.fetch(self._counting(), self._counted)
        with self.prevent(Select.Changed):
            self._preset.value = self._preset_of(wanted) if wanted.statuses else _OWN

    def _counted(self, rows: tuple[int, int]) -> None:
        narrowed = replace(self._filter(), statuses=(), min_confidence=None) != NoteFilter()
        among = ", by the Notes screen's filters too" * narrowed
        words = f"{rows[0]:,} of {count(rows[1], self._by.chosen)} will be written{among}"
        for shown in self.query("#rows").results(Static):
            shown.update(words)

    @on(Select.Changed)
    def _chosen(self, event: Select.Changed) -> None:
        if event.select is self._format:
            name, ending = self._file.value, PurePath(self._file.value).suffix
            if ending.lower() in _FORMATS.keys() - {self._ending}:
                self._file.value = name.removesuffix(ending) + self._ending
            if self._format.chosen == _REDCAP:  # it cannot tell a prediction from an answer
                with self.prevent(Checkbox.Changed):
                    for status, tick in self._ticks.items():
                        tick.value = status == "reviewed"
        elif event.select is self._preset and (preset := self._presets.get(self._preset.chosen)):
            self._base = preset
            with self.prevent(Select.Changed, Checkbox.Changed):
                self._confidence.value = preset.min_confidence or 0.0
                for status, tick in self._ticks.items():
                    tick.value = status in (preset.statuses or STATUSES)
        self.reload()

    @on(Input.Changed)
    def _named(self) -> None:
        if (ending := PurePath(self._file.value).suffix.lower()) in _FORMATS.keys() - {
            self._ending
        }:
            self._format.value = ending
