"""How long work tells its caller where it stands."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with what is being done, the units done, and the units in all (0 when unknown)."""


def quiet(doing: str, done: int, total: int) -> None:
    """Report nothing."""
