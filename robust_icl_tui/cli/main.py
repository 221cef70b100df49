"""The root command, which opens the app, and the one place where failures become messages."""

import os
import sys
from typing import Any

import click

from robust_icl_tui.cli import (
    agreement,
    app,
    audit,
    bench,
    export,
    imports,
    models,
    predict,
    privacy,
    project,
    sources,
    summary,
)
from robust_icl_tui.cli.common import Session, hardware_options, project_options, say
from robust_icl_tui.cli.signals import exit_on_signals
from robust_icl_tui.discretion import describe_crash, forbid_core_dumps
from robust_icl_tui.errors import RobustIclError


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of the work, not the alphabet

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except RobustIclError as error:
            say(f"Error: {error}")
        except KeyboardInterrupt:
            say("Stopped. Finished work is saved; run the command again to go on.")
            raise click.exceptions.Exit(130) from None
        except Exception as error:
            if os.environ.get("ROBUST_ICL_DEBUG"):
                raise
            say(describe_crash(error))
        raise click.exceptions.Exit(1)


@click.group(
    cls=_Root,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="robust-icl-tui")
@project_options
@hardware_options
@click.pass_context
def cli(context: click.Context) -> None:
    """Label notes with a local model that learns which example sources to trust.

    With no command, opens the app. New here? Try `robust-icl-tui demo`.
    """
    if context.invoked_subcommand is None:
        app.open_app(context.ensure_object(Session))


_GROUPS = (app, project, imports, predict, export, sources, audit, summary, agreement, models)
for _group in (*_GROUPS, privacy, bench):
    for _command in _group.COMMANDS:
        cli.add_command(_command)


def main() -> None:
    forbid_core_dumps()
    exit_on_signals()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    cli(prog_name="robust-icl-tui")
