"""The report: one self-contained page, with no note text, no script and no link."""

from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import jinja2

from robust_icl_tui.files.writing import check_target, named_last, private_file
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.agreement import words
from robust_icl_tui.workflow.audit.goals import describe_goal
from robust_icl_tui.workflow.audit.outcome import curve
from robust_icl_tui.workflow.exporting import refuse_project
from robust_icl_tui.workflow.report.section import read_section
from robust_icl_tui.workflow.results import curve_top, in_words
from robust_icl_tui.workflow.set_size.certificate import percent


@named_last()
def write_report(
    store: Store, path: Path, *, task_ids: Sequence[int] | None = None, force: bool = False
) -> None:
    """For these tasks, or for all."""
    refuse_project(store, path)
    check_target(path, force, (".html", ".htm"))
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(
        n="{:,}".format, counted=count, percent=percent, in_words=in_words, top=curve_top
    )
    pages.filters.update(curve=curve, goal_in_words=lambda one: describe_goal(one.goal, one.task))
    release = version("robust-icl-tui")
    with store.read():
        stores = list(map(store.of_task, task_ids)) if task_ids else store.of_active_tasks()
        sections = [read_section(one, release) for one in stores]
        notes_read = store.audits.sequential.count_read([one.task_id for one in stores])
    page = pages.get_template("report.html").render(
        sections=sections,
        agreeing=words,
        notes_read=notes_read,
        release=release,
        today=datetime.now(UTC).date(),
    )
    with private_file(path, force=force) as file:
        file.write(page.encode())
    store.log.append("export", of="report", rows=0, with_text=False)
