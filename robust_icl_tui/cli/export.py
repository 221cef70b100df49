"""`export`."""

from pathlib import Path
from typing import Any

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, say, show
from robust_icl_tui.words import count

STATUSES = ("pending", "predicted", "reviewed", "accepted", "failed")


@common.command()
@click.argument("file", type=FILE)
@click.option("--with-text", is_flag=True, help="Include the notes' text, and other free text.")
@click.option("--with-evidence", is_flag=True, help="Include the deciding sentence: note text.")
@click.option(
    "--with-column", "with_columns", multiple=True, metavar="NAME", help="Though it is free text."
)
@click.option("--by", type=click.Choice(("note", "patient")), default="note", help="[note]")
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice(STATUSES),
    help="Only these; repeatable.",
)
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), help="Only labels this sure, or a person's."
)
@click.option("--redcap", is_flag=True, help="A CSV of confirmed answers, in REDCap's codes.")
@click.option("--with-predictions", is_flag=True, help="For REDCap: unconfirmed answers too.")
@click.option("--record-column", metavar="NAME", help="For REDCap: the column of record ids.")
@click.option("--form", metavar="NAME", help="For REDCap: only this instrument's fields.")
@click.option("--event", metavar="NAME", help="For REDCap: the event, by its unique name.")
@click.option("--instance", type=click.IntRange(1), metavar="N", help="Of a repeating instrument.")
@common.force_option
def export(session: Session, file: Path, force: bool, **options: Any) -> None:
    """Write a row for each note, or each patient, to a .csv, .xlsx or .jsonl file."""
    from robust_icl_tui.workflow.table_verbs import export_options

    done = session.open().write_export(file, export_options(**options), force=force)
    show(f"Wrote {count(done.rows, 'row' if options['redcap'] else options['by'])} to {file}.")
    for words in done.remarks:
        say(words)


COMMANDS = [export]
