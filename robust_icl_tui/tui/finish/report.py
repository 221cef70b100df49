"""Saving the report."""

from robust_icl_tui.tui.widgets.dialogs import Field
from robust_icl_tui.tui.widgets.fields import Row, hint
from robust_icl_tui.tui.widgets.form import Step
from robust_icl_tui.tui.widgets.saving import SaveForm
from robust_icl_tui.workflow.project import Project


class ReportScreen(SaveForm):
    def __init__(self, project: Project) -> None:
        name = Field("report.html")
        about = hint(
            "The report is one page for a browser, with these figures, plots and a paragraph of "
            "methods. It names the question, labels and sources, and holds no note text."
        )
        super().__init__(project, "Save the report", name, Step(about, Row("File name", name)))

    async def submit(self) -> None:
        path = self.target()

        def save(project: Project, force: bool) -> str:
            project.report(path, force=force)
            return "the report"

        await self.write(path, save)
