"""The verbs of `Project` that lead from a goal, through an audit, to a claim and a report."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.method.audit.goal import RISK, By, Goal
from robust_icl_tui.progress import Progress, quiet
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow.audit import blind, claims, goals, queue
from robust_icl_tui.workflow.audit.goals import Wish
from robust_icl_tui.workflow.model_verbs import ModelVerbs

if TYPE_CHECKING:
    from robust_icl_tui.workflow.audit.cycle import AuditCycle, Predict
    from robust_icl_tui.workflow.audit.progress import GoalProgress
    from robust_icl_tui.workflow.audit.proposals import BudgetOffers, StudyProgress
    from robust_icl_tui.workflow.audit.sheets import Certified, Step
    from robust_icl_tui.workflow.recommending import ModelWork

PathLike = str | os.PathLike[str]
UseModel = bool | Callable[["ModelWork"], bool]
"""Whether the language model reads before the answers are frozen, or a function that is asked."""


class AuditVerbs(ModelVerbs):
    def finish(
        self,
        path: PathLike,
        *,
        budget: int | None = None,
        precision: float | None = None,
        max_error: float | None = None,
        find: str | None = None,
        sensitivity: float | None = None,
        by: By | None = None,
        size: int | None = None,
        force: bool = False,
        yes: bool = False,
        use_model: UseModel = True,
        progress: Progress = quiet,
    ) -> "Step":
        """Write the next notes to read for a goal, which is remembered. Repeat until `done`.

        `yes` agrees to end a claim that another kind of goal had reached.
        """
        from robust_icl_tui.workflow.audit import sheets

        wish = Wish(max_error, find, sensitivity, budget, precision, by)
        predict = self._predictor(use_model, progress)
        return sheets.finish(
            self.store, self.task_ids, Path(path), predict, wish, size=size, force=force, agreed=yes
        )

    def audit(
        self,
        path: PathLike,
        *,
        size: int | None = None,
        max_error: float | None = None,
        force: bool = False,
        use_model: UseModel = True,
        progress: Progress = quiet,
    ) -> "Step":
        """Freeze the predictions, and write one blind sample of a set size for all tasks."""
        from robust_icl_tui.workflow.audit import sheets

        predict = self._predictor(use_model, progress)
        return sheets.audit(
            *(self.store, self.task_ids, Path(path), predict),
            size=size,
            max_error=max_error,
            force=force,
        )

    def certify(self, max_error: float, *, confidence: float = 1 - RISK) -> "Certified":
        """Accept the unread answers of each task whose sample supports this bound."""
        from robust_icl_tui.workflow.audit import sheets

        return sheets.certify(self.store, self.task_ids, max_error, confidence)

    def withdraw(self) -> int:
        """End the tasks' audits and claims. Gives the number of notes set free."""
        return claims.withdraw(self._stores)

    def describe_withdrawal(self) -> str:
        """What the user should know before agreeing to `withdraw`. Empty with no audit."""
        return claims.describe_loss(self._stores)

    def claims(self) -> list[str]:
        """Each task's claim or its progress towards one, and what must be read beside that."""
        audited = [one for one in self._stores if one.audits.goal() or one.audits.inherited()]
        if not audited:
            return []
        from robust_icl_tui.workflow.audit.outcome import read_outcome

        outcomes = filter(None, map(read_outcome, audited))
        return [
            f"{one.progress.name}: " * self.covers_several + said
            for one in outcomes
            for said in (one.summary, *one.warnings)
        ]

    def news(self) -> list[str]:
        """The claims that have lapsed since the last call."""
        return claims.news(self.store)

    def report(self, path: PathLike, *, force: bool = False) -> None:
        from robust_icl_tui.workflow.report.page import write_report

        write_report(self.store, Path(path), self.task_ids, force=force)

    def methods(self) -> str:
        """The report's paragraph of methods."""
        from robust_icl_tui.workflow.report.methods import methods, read_study

        return methods(read_study(self.store, self.task_ids))

    def count_outdated(self) -> int:
        """The stale predictions that a sample of a set size holds. A goal's stay as they are."""
        return sum(
            one.predictions.count_stale(frozen=True)
            for one in self._stores
            if (goals.read_goal(one) or Goal()).size or one.audits.inherited()
        )

    def rewordings(self) -> list[str]:
        """A sentence for each audited question that the task now asks in other words."""
        store = self.store
        if not (held := [*store.audits.inherited(), *filter(None, [store.audits.in_force()])]):
            return []
        from robust_icl_tui.workflow.audit.outcome import rewording

        said = (rewording(store.wordings.get(one.origin["wording_id"]), store.task) for one in held)
        return list(filter(None, dict.fromkeys(said)))

    # The rest serve the app's screens, which know a note or a task by the project's own id.

    def has_goal(self) -> bool:
        return queue.has_goal(self.store)

    def goal_status(self, task_id: int | None = None) -> queue.GoalStatus:
        return queue.goal_status(self.store, task_id)

    def study_progress(self) -> "StudyProgress":
        from robust_icl_tui.workflow.audit.proposals import study_progress

        return study_progress(self.store)

    def compare_goals(self, wanted: Sequence[Goal]) -> list["GoalProgress"]:
        from robust_icl_tui.workflow.audit.proposals import forecasts

        return forecasts(self.store, wanted)

    def compare_budgets(self, by: By, own: Sequence[int] = ()) -> "BudgetOffers":
        from robust_icl_tui.workflow.audit.proposals import budget_offers

        return budget_offers(self.store, by, own)

    def label_to_find(self) -> int | None:
        from robust_icl_tui.workflow.audit.proposals import rarer_label

        return rarer_label(self.store)[0]

    def has_patients(self) -> bool:
        return self.store.notes.has_patients()

    def goals_for(self, wish: Wish) -> dict[int, Goal]:
        return wish.goals(self.store, self.task_ids)

    def describe_loss(self, wanted: Mapping[int, Goal | None]) -> str:
        """What `set_goals` would end. Empty if nothing."""
        return claims.loss_by(self.store, wanted)

    def set_goals(self, wanted: Mapping[int, Goal | None], *, yes: bool = False) -> list[str]:
        from robust_icl_tui.workflow.audit import cycle

        with self.store.write():
            said = claims.adopt(self.store, wanted, agreed=yes)
            cycle.require_room(cycle.AuditCycle.of(self.store.of_active_tasks()))
        return said

    def start_audit(
        self, *, use_model: UseModel = True, progress: Progress = quiet
    ) -> "AuditCycle":
        """Bring the predictions up to date, freeze them, and draw."""
        from robust_icl_tui.workflow.audit import cycle

        stores = self.store.of_active_tasks()
        cycle.prepare(
            self.store, self._predictor(use_model, progress), partial(cycle.judge, stores)
        )
        return cycle.advance(stores)

    def continue_audit(self) -> "AuditCycle":
        from robust_icl_tui.workflow.audit.cycle import go_on

        return go_on(self.store)

    def drawn_note(self, note_ids: Iterable[int]) -> blind.DrawnNote | None:
        return blind.next_note(self.store, note_ids)

    def answer_drawn(self, note_id: int, answers: Mapping[int, Answer | None]) -> dict[int, int]:
        return blind.answer(self.store, note_id, answers)

    def take_back_drawn(self, note_id: int, reviews: Mapping[int, int]) -> None:
        blind.take_back(self.store, note_id, reviews)

    def add_comment(self, note_id: int, comment: str) -> None:
        blind.add_comment(self.store, note_id, comment)

    @property
    def _stores(self) -> list[Store]:
        return list(map(self.store.of_task, self.task_ids))

    def _predictor(self, use_model: UseModel, progress: Progress) -> "Predict":
        from robust_icl_tui.workflow.audit.refreshing import refresh

        @cache
        def waits() -> bool:
            if not (use_model and (work := self.model_work()).notes):
                return False
            if agreed := use_model is True or use_model(work):
                self.prepare()
            return agreed

        def predict(store: Store, final: bool, *, at_once: bool = False) -> None:
            def told(doing: str, done: int, total: int) -> None:
                progress(goals.whose(store) + doing, done, total)

            with_model = final and not at_once and waits()
            with self.engine_for_fitting() as engine:
                refresh(store, engine, told, final=final, use_model=with_model)

        return predict
