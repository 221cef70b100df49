"""Filling the report's templates."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import jinja2

from robust_icl_tui.codebook import roll_up
from robust_icl_tui.files.writing import named_last, private_file
from robust_icl_tui.method.audit.metrics import labels_present
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count
from robust_icl_tui.workflow.agreement import messages
from robust_icl_tui.workflow.audit.goals import describe_goal
from robust_icl_tui.workflow.exports import saving
from robust_icl_tui.workflow.report.methods import methods, read_study
from robust_icl_tui.workflow.summary.messages import in_words, printed
from robust_icl_tui.workflow.summary.table import read_summary


@named_last()
def write_report(store: Store, path: Path, task_ids: Sequence[int], *, force: bool = False) -> None:
    saving.check(store, path, force=force, suffixes=(".html", ".htm"))
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(
        n="{:,}".format,
        counted=count,
        in_words=in_words,
        present=lambda confusion: labels_present(confusion).tolist(),
        goal_in_words=lambda one: describe_goal(one.goal, one.task),
        rule=roll_up.describe,
    )
    with store.read():
        study = read_study(store, task_ids)
        table = printed(read_summary(store, task_ids, [study.by])) if study.notes else None
    page = pages.get_template("report.html").render(
        study=study,
        table=table,
        methods=methods(study),
        agreeing=messages,
        today=datetime.now(UTC).date(),
    )
    with private_file(path, force=force) as file:
        file.write(page.encode())
    store.log.append("export", of="report", rows=0, with_text=False)
