"""`sources`, and the commands that act on a source or its examples."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from robust_icl_tui.cli import common
from robust_icl_tui.cli.common import FILE, Session, show, stale_notice
from robust_icl_tui.words import count

if TYPE_CHECKING:
    from robust_icl_tui.workflow.project import Project


@common.command()
@common.json_option
def sources(session: Session, as_json: bool) -> None:
    """Show each source's trust and its record with the bandit."""
    from dataclasses import asdict

    project = session.open()
    if not as_json:
        show_sources(project)
    elif project.covers_several:
        tasks = project.each_task()
        common.show_json(
            [{"task": one.task_name} | asdict(source) for one in tasks for source in one.sources()]
        )
    else:
        common.show_json([asdict(source) for source in project.sources()])


def show_sources(project: "Project") -> None:
    if not any(one.sources() for one in project.each_task()):
        show("There are no sources yet. `robust-icl-tui add-examples` adds them.")
        return
    for one in common.each_task(project):
        _show_trust(one)


def _show_trust(project: "Project") -> None:
    found = project.sources()
    if not found:
        show("No source has examples for it.")
        return
    rows = [
        (
            source.name,
            f"{source.examples:,}",
            "-"
            if source.trust is None
            else f"{source.trust:.0%} ({source.trust_low:.0%} to {source.trust_high:.0%})",
            source.verdict,
            f"{source.pulls:,}",
            "-" if source.mean_reward is None else f"{source.mean_reward:.2f}",
            f"{source.ucb:.2f}",
        )
        for source in found
    ]
    common.show_table(("Source", "Examples", "Trust", "Verdict", "Pulls", "Reward", "UCB"), rows)
    for source in found:
        for true, given in source.swaps[:2]:
            show(f"{source.name} labels {true} as {given}, as a rule.")
    if weights := project.voter_shares():
        show(
            f"The fitted voters carry {weights.voter_share:.0%} of the result, "
            f"and the committee {1 - weights.voter_share:.0%}."
        )


@common.command()
@click.argument("source")
def exclude(session: Session, source: str) -> None:
    """Stop using a source. Predictions that relied on it go stale."""
    project = session.open()
    project.exclude(source)
    show(f"Excluded {source}. {stale_notice(project)}".rstrip())


@common.command()
@click.argument("source")
def include(session: Session, source: str) -> None:
    """Let an excluded source back in."""
    session.open().include(source)
    show(f"{source} is in use.")


@common.command("report-card")
@click.argument("source")
@click.argument("file", type=FILE)
@click.option("--with-text", is_flag=True, help="Include the examples' text.")
@common.force_option
def report_card(session: Session, source: str, file: Path, with_text: bool, force: bool) -> None:
    """Write a source's examples, the most doubted first, to send back to it."""
    written = session.open().report_card(source, file, with_text=with_text, force=force)
    show(f"Wrote {count(written, 'example')} to {file}.")


@common.command("check-example")
@click.argument("source")
@click.argument("id")
@click.option("--label", help="Its true answer, which confirms or corrects it.")
@click.option("--drop", is_flag=True, help="Never use it.")
@click.option("--restore", is_flag=True, help="Take back either of those.")
def check_example(
    session: Session, source: str, id: str, label: str | None, drop: bool, restore: bool
) -> None:
    """Confirm, correct or drop one of a source's examples."""
    if (label is not None) + drop + restore != 1:
        raise click.UsageError("Give one of --label, --drop and --restore.")
    session.open().check_example(source, id, label, drop=drop)
    show("Saved.")


COMMANDS = [sources, exclude, include, report_card, check_example]
