"""`add-examples`, `add-notes`, `add-reviews` and `undo-import`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, say, show

if TYPE_CHECKING:
    from robust_icl_tui.workflow.imports.accounts import Imported

_LINES_LISTED = 20
_reading_options = common.stacked(
    click.option("--text-column", multiple=True, metavar="NAME", help="Repeat for several fields."),
    click.option("--label-column", metavar="NAME"),
    click.option("--id-column", metavar="NAME", help='"" numbers the rows instead.'),
    click.option("--source-column", metavar="NAME", help="The site, or the annotator."),
    click.option("--choices-column", metavar="NAME", help="Each row's own answers."),
    click.option("--group-column", metavar="NAME", help="The patient."),
    click.option(
        "--date-order", type=click.Choice(("dmy", "mdy", "ymd")), help="Of dates such as 03/04/25."
    ),
    click.option("--sheet", metavar="NAME", help="Of a workbook, or a table in a .zip."),
    click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."),
)
_answer_options = common.stacked(
    click.option("--missing", multiple=True, metavar="CODE", help="A cell that means no answer."),
    click.option(
        "--redcap-values",
        type=click.Choice(("codes", "labels")),
        help="Which a REDCap export holds, where its codes look like its labels.",
    ),
)
_repeat_options = common.stacked(
    click.option(
        "--exact-patients/--no-exact-patients",
        default=None,
        help="007 is not 7, and 0 is a patient; remembered.",
    ),
    click.option("--part-column", metavar="NAME", help="Numbers the rows of one note, as LINE."),
    click.option(
        "--repeated-ids",
        type=click.Choice(("join", "separate")),
        help="Whether rows with one id are parts of a note, or a patient's notes.",
    ),
)


@common.command("add-examples")
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--source", metavar="NAME", help="[the source column, else the file's name]")
@click.option("--merge", multiple=True, metavar="SPELLING=LABEL", help="Read one label as another.")
@click.option("--add-labels", is_flag=True, help="Add any unknown label to the task.")
@click.option("--keep-similar", is_flag=True, help="Even one that is spelt nearly as another.")
@_reading_options
@_answer_options
@_repeat_options
def add_examples(
    session: Session, files: Sequence[Path], merge: Sequence[str], **options: Any
) -> None:
    """Import labelled examples: columns text, label, and optionally source and id.

    With several tasks, give a column named for each in place of label. A blank is no answer.
    """
    accounts = session.open().add_examples(*files, merge=merges(merge), **options)
    _report(accounts)
    if added := dict.fromkeys(name for account in accounts for name in account.new_labels):
        say(f"New labels: {', '.join(added)}")


@common.command("add-notes")
@click.argument("files", nargs=-1, required=True, type=FILE)
@_reading_options
@click.option("--date-column", metavar="NAME", help="When each note was written.")
@_repeat_options
def add_notes(session: Session, files: Sequence[Path], **options: Any) -> None:
    """Import notes to label, from a table or a folder of documents. Other columns are kept."""
    _report(session.open().add_notes(*files, **options))


@common.command("add-reviews")
@click.argument("file", type=FILE)
@click.option("--reviewer", metavar="NAME", help="Whose answers they are [yours].")
@click.option("--despite-checks", is_flag=True, help="Even answers that break a check.")
@_reading_options
@_answer_options
def add_reviews(session: Session, file: Path, **options: Any) -> None:
    """Import answers that a person verified: columns id and review_label.

    With several tasks, give a review_NAME column for each. A blank is no answer.
    """
    from robust_icl_tui.workflow.imports.importing_reviews import BrokenChecksError

    project = session.open()
    try:
        account = project.add_reviews(file, **options)
    except BrokenChecksError as broken:
        if not common.is_interactive():
            raise
        say(broken.question)
        click.confirm("Import them anyway?", abort=True, err=True)
        options["despite_checks"] = True
        account = project.add_reviews(file, **options)
    _report([account])
    for words in account.about_reviews():
        say(words)
    if account.replaced:
        say("To take this import back, run `robust-icl-tui undo-import`.")


@common.command("undo-import")
@click.argument("number", type=int, required=False)
@click.option("--list", "listing", is_flag=True, help="Show the imports and their numbers instead.")
@click.option("--force", is_flag=True, help="Even if its notes have been reviewed since.")
def undo_import(session: Session, number: int | None, listing: bool, force: bool) -> None:
    """Take back the last import, or the one with this number, and the labels that it brought."""
    project = session.open()
    imports = project.imports()
    if listing:
        rows = [(str(one.number), one.at, one.who, one.what) for one in imports]
        common.show_table(("Number", "When (UTC)", "Who", "Added"), rows)
        return
    if number is None and imports:  # another may come while the question waits
        number = imports[0].number
    if not force and common.is_interactive() and (work := project.work_at_stake(number)):
        say(work)
        force = click.confirm("Take the import back anyway?", abort=True, err=True)
    show(str(project.undo_import(number, force=force)))


def merges(pairs: Sequence[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("Write it as SPELLING=LABEL.", param_hint="--merge")
    return {old.strip(): new.strip() for old, _, new in (pair.partition("=") for pair in pairs)}


def _report(accounts: Sequence["Imported"]) -> None:
    for account in accounts:
        show(str(account))
        for words in (*account.about_reading(), *account.remarks):
            say(words)
        for reason, own in list(account.lines_by_reason().items())[:_LINES_LISTED]:
            more = f" and {len(own) - _LINES_LISTED:,} more" if len(own) > _LINES_LISTED else ""
            listed = ", ".join(map(str, own[:_LINES_LISTED]))
            say(
                f"Refused {account.path.name}, line{'s' * (len(own) > 1)} {listed}{more}: {reason}."
            )


COMMANDS = [add_examples, add_notes, add_reviews, undo_import]
