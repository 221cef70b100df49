"""Printing: results on standard output, and everything else on standard error."""

import json
import re
from collections.abc import Sequence
from typing import Any

import click

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Users' names and labels, with nothing left that a terminal would obey."""
    return _CONTROL.sub("\ufffd", text)


def show(text: str = "") -> None:
    """A result, on standard output."""
    click.echo(printable(text))


def say(text: str) -> None:
    """Progress or a warning, on standard error."""
    click.echo(printable(text), err=True)


def show_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def show_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(len(row[column]) for row in (header, *rows)) for column in range(len(header))]
    for row in (header, *rows):
        show("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
