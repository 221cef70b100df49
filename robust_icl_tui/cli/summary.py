"""`summary`: Table 1."""

import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, say, show

_UNLIMITED = 1000


@common.command()
@click.argument("file", type=FILE, required=False)
@click.option(
    "--by",
    multiple=True,
    metavar="NAME",
    help="note or patient; or a task, an imported column or year to split by. Repeat for both.",
)
@common.json_option
@common.force_option
def summary(
    session: Session, file: Path | None, by: Sequence[str], as_json: bool, force: bool
) -> None:
    """Show Table 1: what each task's answers come to. FILE may be .docx, .xlsx or .csv."""
    from robust_icl_tui.workflow.summary.messages import printed

    found = session.open().summary(file, by=by, force=force)
    if as_json:
        common.show_json(found.as_json())
    else:
        table, width = printed(found), shutil.get_terminal_size((_UNLIMITED, 0)).columns
        show(f"{table.title}\n")
        for (first, *header), lines in table.bands(width):
            common.show_table(first, [*header, *(line.cells for line in lines)])
            show()
        for footnote in table.footnotes:
            show(textwrap.fill(footnote, min(width, 100)))
    if file:
        say(f"Wrote {file}.")
    if not any(one.sampled or one.read == found.groups[0].size for one in found.tasks):
        say("To correct raw figures, read a blind sample: `finish next.xlsx --budget 150`.")


COMMANDS = [summary]
