"""The verbs of `Project` that say what a study comes to."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from robust_icl_tui.workflow.codebook.verbs import TaskScope

if TYPE_CHECKING:
    from robust_icl_tui.workflow.summary.results import Results
    from robust_icl_tui.workflow.summary.table import Summary


class SummaryVerbs(TaskScope):
    def summary(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        by: str | Sequence[str] | None = None,
        force: bool = False,
    ) -> "Summary":
        """Table 1. `by` is "note" or "patient", a task or an imported column, or one of each."""
        from robust_icl_tui.workflow.summary import saving, table

        found = table.read_summary(
            self.store, self.task_ids, [by] if isinstance(by, str) else by or ()
        )
        if path is not None:
            saving.save(self.store, found, Path(path), force=force)
        return found

    def summary_unit(self) -> str:
        """What `summary` counts unless it is told."""
        from robust_icl_tui.workflow.summary.table import usual_unit

        return usual_unit(self.store, self.task_ids)

    def splits(self) -> list[str]:
        """What `summary` can split its table by."""
        from robust_icl_tui.workflow.summary.table import splits

        return splits(self.store)

    def results(self) -> "Results":
        from robust_icl_tui.workflow.summary.results import read_results

        return read_results(self.one_task().store)
