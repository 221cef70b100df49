"""Finishing in the app: where all tasks stand, and the steps that its keys take."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from robust_icl_tui.errors import ProjectError
from robust_icl_tui.inference.interface import Engine
from robust_icl_tui.method.audit.goal import Goal
from robust_icl_tui.progress import Progress
from robust_icl_tui.store.store import Store
from robust_icl_tui.workflow import browsing
from robust_icl_tui.workflow.audit import advancing, proposals, words
from robust_icl_tui.workflow.audit.advancing import Course
from robust_icl_tui.workflow.audit.outcome import GoalOutcome, read_outcome
from robust_icl_tui.workflow.audit.refreshing import refresh
from robust_icl_tui.workflow.audit.standing import Standing, read_standing


@dataclass(frozen=True)
class TaskProgress:
    standing: Standing
    """Under its goal or, with none, under the proposed one."""
    outcome: GoalOutcome | None
    """None with no goal."""
    remark: str
    has_planned_audit: bool
    """One that `audit` began, which rules out a goal."""


@dataclass(frozen=True)
class StudyProgress:
    course: Course
    tasks: list[TaskProgress]
    """Empty in a project with no notes."""

    @property
    def proposed(self) -> dict[int, Goal]:
        """For each task that could take a goal and has none."""
        free = (one for one in self.tasks if not (one.outcome or one.has_planned_audit))
        return {one.standing.task_id: one.standing.goal for one in free}


def survey(store: Store) -> StudyProgress:
    """It issues the claims that have come to hold, and gives up the audits that have failed."""
    stores = store.of_active_tasks()
    if (course := Course.read(stores)).next == "judge":
        course = advancing.judge(stores)
    if not any(store.notes.counts().values()):
        return StudyProgress(course, [])
    stated, tasks = {one.task_id: one for one in course.standings}, []
    for one in stores:
        standing = stated.get(one.task_id) or read_standing(one, proposals.propose(one))
        outcome = read_outcome(one, standing) if one.task_id in stated else None
        planned = bool(one.audits.in_force())
        tasks.append(TaskProgress(standing, outcome, words.remark(standing), planned))
    return StudyProgress(course, tasks)


def starter(store: Store, engine: Engine, progress: Progress) -> Callable[[], Course]:
    """For another thread: bring the predictions up to date, freeze them, and draw."""
    connect = browsing.connector(store)

    def start() -> Course:
        with closing(connect()) as own:
            stores = own.of_active_tasks()
            advancing.prepare(stores, partial(refresh, engine, progress))
            if (course := advancing.advance(stores)).next == "predict":
                raise ProjectError("The project changed while it was being predicted. Try again.")
            return course

    return start


def go_on(store: Store) -> Course:
    """After a blind answer: end the audits that are over, and draw more if none is waiting."""
    stores = store.of_active_tasks()
    course = Course.read(stores)
    is_plain = not any(one.parents or one.goal.by == "patient" for one in course.standings)
    if course.next == "judge" or not is_plain:  # an answer may have made others needless
        course = advancing.judge(stores)
    if course.next == "audit" and not course.waiting:
        return Course(advancing.advance(stores).standings, course.news)
    return course
