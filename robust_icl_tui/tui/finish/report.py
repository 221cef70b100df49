"""Saving the report, or the next notes to read as a sheet."""

from robust_icl_tui.tui.widgets.dialogs import Field
from robust_icl_tui.tui.widgets.fields import Row, hint
from robust_icl_tui.tui.widgets.form import Step
from robust_icl_tui.tui.widgets.saving import SaveForm
from robust_icl_tui.words import count
from robust_icl_tui.workflow.project import Project


class ReportScreen(SaveForm):
    def __init__(self, project: Project) -> None:
        name = Field("report.html")
        about = hint(
            "The report is one page for a browser, with Table 1, the claims and a paragraph of "
            "methods. It names the question, labels and sources, and holds no note text."
        )
        super().__init__(project, "Save the report", name, Step(about, Row("File name", name)))

    async def submit(self) -> None:
        path = self.target()

        def save(project: Project, force: bool) -> str:
            project.report(path, force=force)
            return "the report"

        await self.write(path, save)


class SheetScreen(SaveForm):
    def __init__(self, project: Project) -> None:
        name = Field("next.xlsx")
        about = hint(
            "The file holds the notes' text, so keep it safe. Fill in the columns named review_, "
            "then add the file to the project as reviews. End the name with .xlsx, .csv or .jsonl."
        )
        super().__init__(project, "Save the sheet", name, Step(about, Row("File name", name)))

    async def submit(self) -> None:
        path = self.target()

        def save(project: Project, force: bool) -> str:
            return count(project.finish(path, force=force, use_model=False).written, "note")

        await self.write(path, save)
