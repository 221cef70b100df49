"""What commands share: the options that work anywhere, the open project, and output."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from robust_icl_tui import paths
from robust_icl_tui.cli.output import printable as printable
from robust_icl_tui.cli.output import say as say
from robust_icl_tui.cli.output import show as show
from robust_icl_tui.cli.output import show_json as show_json
from robust_icl_tui.cli.output import show_table as show_table
from robust_icl_tui.codebook.roll_up import PositiveUnknown
from robust_icl_tui.errors import PassphraseError, ProjectError
from robust_icl_tui.progress import Progress
from robust_icl_tui.words import count

if TYPE_CHECKING:
    from robust_icl_tui.inference.interface import Hardware
    from robust_icl_tui.workflow.project import Project

F = TypeVar("F", bound=Callable[..., Any])
FILE = click.Path(path_type=Path, readable=False)
"""Unchecked, so that a missing file is a failure with its own message, not wrong usage."""


@dataclass
class Session:
    """The options that work before or after any command."""

    project: Path = paths.DEFAULT_PROJECT
    model: str | None = None
    task_name: str | None = None
    gpu_layers: int | None = None
    threads: int | None = None
    cache_memory: int | None = None
    passphrase: str | None = field(default=None, repr=False)
    """As typed, so that it is asked for once."""

    @property
    def hardware(self) -> "Hardware":
        from robust_icl_tui.inference.interface import Hardware

        return Hardware(self.gpu_layers, self.threads, self.cache_memory)

    def open(self) -> "Project":
        """The project, closed when the command ends. Only commands that run a model change it."""
        from robust_icl_tui.workflow.project import Project

        opened = partial(Project, self.project, hardware=self.hardware, task_name=self.task_name)
        try:
            project = opened(passphrase=self.passphrase)
        except PassphraseError:
            if not sys.stdin.isatty():
                raise
            self.passphrase = click.prompt(
                f"Passphrase of {self.project}", hide_input=True, err=True
            )
            project = opened(passphrase=self.passphrase)
        context = click.get_current_context()
        context.with_resource(project)
        context.call_on_close(lambda: _tell_lapses(project))
        for warning in project.warnings:
            say(f"Warning: {warning}")
        return project


def _tell_lapses(project: "Project") -> None:
    with suppress(ProjectError):  # the command's own failure comes first, and the news keeps
        for words in project.news():
            say(words)


class _Size(click.ParamType[int]):
    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(?:([MG])i?B?)?", str(value), re.IGNORECASE)
        if not found or (not found[2] and float(found[1]) > 64):
            self.fail(f"{value!r} is not a size. Write it as 500MB or 4GB.", param, ctx)
        return max(1, int(float(found[1]) * (1 << (20 if found[2] in ("M", "m") else 30))))


def _remembered(flag: str, **settings: Any) -> Callable[[F], F]:
    """An option kept in the Session. Its environment variable never overrides a flag."""

    def keep(context: click.Context, option: click.Parameter, value: Any) -> None:
        is_flag = (
            context.get_parameter_source(option.name or "")
            is click.core.ParameterSource.COMMANDLINE
        )
        if value is not None and (is_flag or context.parent is None):
            setattr(context.ensure_object(Session), option.name or "", value)

    variable = f"ROBUST_ICL_{flag.removeprefix('--').replace('-', '_').upper()}"
    return click.option(flag, expose_value=False, callback=keep, envvar=variable, **settings)


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


project_options = stacked(
    _remembered("--project", type=FILE, metavar="FILE", help="The project file [robust-icl.db]."),
    _remembered("--model", metavar="NAME", help="A catalogue name or a GGUF file; remembered."),
    _remembered("--task-name", metavar="NAME", help="One task of the codebook [all of them]."),
)
hardware_options = stacked(
    _remembered(
        "--gpu-layers", type=click.IntRange(0), metavar="N", help="Layers on the GPU [all]."
    ),
    _remembered(
        "--threads", type=click.IntRange(1, 512), metavar="N", help="CPU threads [the cores]."
    ),
    _remembered(
        "--cache-memory", type=_Size(), help="For prompts, as 4GB [sized from the machine]."
    ),
)
pass_session = click.make_pass_decorator(Session, ensure=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
force_option = click.option("--force", is_flag=True, help="Overwrite the file if it exists.")


def command(name: str | None = None) -> Callable[[Callable[..., Any]], click.Command]:
    """A command that takes --project, --model and --task-name, and gets the Session first."""
    return lambda function: click.command(name)(project_options(pass_session(_asking(function))))


def _asking(function: Callable[..., Any]) -> Callable[..., Any]:
    """At a terminal, a command that needs a task's positive label asks for it and starts again."""

    @wraps(function)
    def run(session: Session, **options: Any) -> Any:
        try:
            return function(session, **options)
        except PositiveUnknown as unknown:
            from robust_icl_tui.cli.task import ask_positive

            if not is_interactive():
                raise
            ask_positive(session.open(), unknown.tasks)
        return run(session, **options)

    return run


def each_task(project: "Project") -> Iterator["Project"]:
    """The tasks that a command covers, each under a heading if there are several."""
    tasks = project.each_task()
    for place, one in enumerate(tasks):
        if len(tasks) > 1:
            show("\n" * bool(place) + f"{one.task_name}: {one.task.question}")
        yield one


def stale_notice(project: "Project") -> str:
    stale = project.count_stale()
    return f"`predict` will redo {count(stale, 'stale prediction')}." if stale else ""


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


@contextmanager
def progress_bar() -> Iterator[Progress]:
    from robust_icl_tui.cli.progress_bar import ProgressBar  # rich is slow to import

    with ProgressBar() as bar:
        yield bar
