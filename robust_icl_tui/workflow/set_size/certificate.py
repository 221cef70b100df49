"""A certificate, and its claim in words."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from robust_icl_tui.errors import InputError
from robust_icl_tui.words import count


@dataclass(frozen=True)
class Certificate:
    """What was claimed when it was issued. The audit's rows say which notes it covers."""

    issued: str
    max_error: float
    confidence: float
    error_bound: float
    """The bound reached, which is at most `max_error`."""
    floors: dict[str, float]
    threshold: float
    accepted: int
    unread: int
    frozen: int
    audit: int
    audited: int
    audit_errors: int
    """Among the audited notes that reach the threshold."""
    model: str
    model_hash: str
    prompts: list[int]
    seed: int
    warnings: tuple[str, ...] = ()
    """What must be read beside the claim. They follow the answers, so they are not stored."""

    @property
    def cutoff(self) -> str:
        """The threshold, rounded down so that every accepted note reaches what is shown."""
        places = 1000 if self.threshold < 0.999 else 100_000
        return percent(math.floor(self.threshold * places + 1e-6) / places)

    @property
    def summary(self) -> str:
        return (
            f"Accepted {self.accepted:,} of {count(self.unread, 'unread note')}: those with a "
            f"confidence of {self.cutoff} or more. {self.claim}"
        )

    @property
    def stored(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "warnings"}

    @property
    def claim(self) -> str:
        floors = "".join(
            f", and their sensitivity for {label} is at least {percent(floor)}"
            for label, floor in self.floors.items()
        )
        return (
            f"With {percent(self.confidence)} confidence, at most {percent(self.max_error)} of "
            f"their labels are wrong{floors}."
        )

    def __str__(self) -> str:
        return " ".join((self.summary, *self.warnings))


def check_share(name: str, value: float) -> float:
    if not 0 < value < 1:
        raise InputError(f"{name} must lie between 0 and 1. Five in a hundred is 0.05, or 5%.")
    return value


def percent(share: float) -> str:
    return f"{100 * share:g}%"
