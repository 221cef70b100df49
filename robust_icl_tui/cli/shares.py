"""What the commands that end in a claim have in common."""

from typing import Any

import click

from robust_icl_tui.errors import InputError

UNSUPPORTED = 3
"""The exit code of a claim that does not hold yet."""


class Share(click.ParamType[float]):
    name = "share"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        from robust_icl_tui.workflow.audit.goals import read_share

        try:
            return read_share(str(value))
        except InputError as error:
            self.fail(str(error), param, ctx)
