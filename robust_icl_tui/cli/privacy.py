"""`erase`, `backup`, `restore`, `encrypt`, `history` and `doctor`: looking after a project."""

import os
import sys
from dataclasses import asdict
from pathlib import Path

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, say, show
from robust_icl_tui.cli.project import new_passphrase
from robust_icl_tui.errors import InputError, PassphraseError


@common.command()
@click.option("--note", metavar="ID", help="A note.")
@click.option("--example", metavar="ID", help="An example; --source says whose.")
@click.option("--group", metavar="ID", help="A patient's notes and examples.")
@click.option("--source", metavar="NAME", help="A source and its examples.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def erase(session: Session, yes: bool, **named: str | None) -> None:
    """Remove a note, an example, a patient or a source for good."""
    from robust_icl_tui.workflow.maintenance import erasing

    try:
        erasing.Target(**named)
    except InputError:
        raise click.UsageError("Give one of --note, --example, --group and --source.") from None
    project = session.open()
    if not yes:
        planned = project.plan_erasure(**named)
        what = planned.what
        if planned.near_misses:
            say(planned.near_misses)
        if not common.is_interactive():
            raise InputError(f"This would erase {what} for good. Pass --yes to go ahead.")
        click.confirm(f"Erase {what}? This cannot be undone.", abort=True, err=True)
    erased = project.erase(**named)
    show(str(erased))
    for warning in erased.warnings:
        say(warning)
    if not erased.scrubbed:
        click.get_current_context().exit(1)


@common.command()
@click.argument("file", type=FILE)
@common.force_option
def backup(session: Session, file: Path, force: bool) -> None:
    """Copy the project, even while the app has it open. The copy opens with --project."""
    project = session.open()
    project.backup(file, force=force)
    sealed = ", under the same passphrase" if project.is_encrypted else ""
    show(f"Copied {session.project} to {file}{sealed}.")


@common.command()
@click.argument("file", type=FILE)
def restore(session: Session, file: Path) -> None:
    """Put a backup in the project's place. What it replaces is kept beside it."""
    from robust_icl_tui.workflow.maintenance import restoring

    try:
        restored = restoring.restore(session.project, file, os.environ.get("ROBUST_ICL_PASSPHRASE"))
    except PassphraseError:
        if not sys.stdin.isatty():
            raise
        passphrase = click.prompt(f"Passphrase of {file}", hide_input=True, err=True)
        restored = restoring.restore(session.project, file, passphrase)
    show(str(restored))
    for warning in restored.warnings:
        say(warning)


@common.command()
def encrypt(session: Session) -> None:
    """Encrypt a project that has no passphrase yet."""
    session.open().encrypt(new_passphrase)
    show(f"Encrypted {session.project}.")
    say(
        "Earlier backups, exports and the files that you imported are not encrypted, and the "
        "disk may keep traces of the plain file."
    )


@common.command()
@click.argument("file", type=FILE, required=False)
@common.force_option
def history(session: Session, file: Path | None, force: bool) -> None:
    """List who imported, reviewed, exported and erased what, or write that to a table."""
    project = session.open()
    if file:
        show(f"Wrote {project.export_history(file, force=force):,} events to {file}.")
    else:
        rows = [(entry.at, entry.who, entry.what) for entry in project.history()]
        common.show_table(("When (UTC)", "Who", "What"), rows)


@common.command()
@common.hardware_options
@common.json_option
def doctor(session: Session, as_json: bool) -> None:
    """Check the install, GPU, models and project. The output is safe to put in a bug report."""
    from robust_icl_tui.workflow.maintenance.doctor import examine

    checks = []
    for check in examine(session.project, session.open, session.model, session.hardware):
        checks.append(check)
        if not as_json:
            show(f"{check.status:<8} {check.name:<9} {check.detail}")
    if as_json:
        common.show_json([asdict(check) for check in checks])
    if any(check.status == "failed" for check in checks):
        click.get_current_context().exit(1)


COMMANDS = [erase, backup, restore, encrypt, history, doctor]
