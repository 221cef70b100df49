"""The verbs of `Project` that lead from a goal, through an audit, to a claim and a report."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from robust_icl_tui.progress import Progress, quiet
from robust_icl_tui.workflow.audit import claims, goals
from robust_icl_tui.workflow.model_verbs import ModelVerbs

if TYPE_CHECKING:
    from robust_icl_tui.workflow.audit.batches import Step
    from robust_icl_tui.workflow.set_size.auditing import Drawn
    from robust_icl_tui.workflow.set_size.certifying import Outcome

PathLike = str | os.PathLike[str]


class AuditVerbs(ModelVerbs):
    def finish(self, path: PathLike, *, progress: Progress = quiet, **options: object) -> "Step":
        from robust_icl_tui.workflow.audit import batches, refreshing

        return batches.finish(
            self.store,
            self.task_ids,
            Path(path),
            lambda store, final: refreshing.refresh(self.engine(), progress, store, final),
            **options,
        )

    def audit(self, path: PathLike, **options: object) -> "Drawn":
        from robust_icl_tui.workflow.set_size import auditing

        return auditing.begin(self.store, Path(path), self.engine, **options)

    def certify(
        self,
        max_error: float,
        *,
        confidence: float = 0.95,
        protect: Mapping[str, float] | None = None,
    ) -> "Outcome":
        from robust_icl_tui.workflow.set_size.certifying import certify

        return certify(self.store, max_error, confidence=confidence, protect=protect)

    def withdraw(self) -> int:
        from robust_icl_tui.workflow.set_size.auditing import withdraw

        return withdraw(self.store)

    def describe_withdrawal(self) -> str:
        from robust_icl_tui.workflow.set_size import auditing

        return auditing.describe_withdrawal(self.store)

    def count_outdated(self) -> int:
        from robust_icl_tui.workflow.set_size import auditing

        return auditing.outdated(self.store)

    def rewordings(self) -> list[str]:
        from robust_icl_tui.workflow.set_size import auditing

        return auditing.rewordings(self.store)

    def claims(self) -> list[str]:
        from robust_icl_tui.workflow.set_size import rejudging

        said = rejudging.lapses(self.store)
        if goals.read_goal(self.store):
            from robust_icl_tui.workflow.audit.outcome import describe

            said += describe(self.store)
        if self.store.notes.counts()["accepted"]:
            from robust_icl_tui.workflow.set_size import certifying

            said += [*map(str, certifying.in_force(self.store)), *self.rewordings()]
        return said

    def news(self) -> list[str]:
        return claims.news(self.store)

    def report(self, path: PathLike, *, force: bool = False) -> None:
        from robust_icl_tui.workflow.report import write_report

        write_report(self.store, Path(path), task_ids=self.task_ids, force=force)
