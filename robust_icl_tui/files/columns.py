"""Deciding which of a table's columns hold the text, the label, the id and the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.names import REVIEW_LABEL, TEXT_PAIRS, USUAL, list_columns, name_key
from robust_icl_tui.files.table import Table
from robust_icl_tui.task import fold

Kind = Literal["examples", "notes", "reviews"]

_ROLES: dict[Kind, tuple[str, ...]] = {
    "examples": ("text", "label", "id", "source", "choices", "group"),
    "notes": ("text", "id", "choices", "group"),
    "reviews": ("id", "label"),
}
REQUIRED: dict[Kind, tuple[str, ...]] = {
    "examples": ("text", "label"),
    "notes": ("text",),
    "reviews": ("id", "label"),
}
_PREDICTED_LABEL = name_key("predicted_label")


@dataclass(frozen=True)
class Columns:
    """Column names by role. Given as None, a role is guessed; given as "", it is left unused."""

    text: tuple[str, ...] = ()
    label: str | None = None
    id: str | None = None
    source: str | None = None
    choices: str | None = None
    group: str | None = None

    def of(self, role: str) -> tuple[str, ...]:
        """The columns that play one role."""
        if role == "text":
            return self.text
        name: str | None = getattr(self, role)
        return (name,) if name else ()

    def named(self, kind: Kind) -> list[str]:
        """Every column that plays a role in this kind of file."""
        return [name for role in _ROLES[kind] for name in self.of(role)]


def map_columns(table: Table, kind: Kind, given: Columns) -> Columns:
    """The given columns as the file spells them, and the others found by their usual names."""
    columns, problems = _match(table, kind, given)
    if problems:
        raise InputError(f"{table.path} {problems[0]}")
    return columns


def guess_columns(table: Table, kind: Kind) -> Columns:
    """The columns that are clear from their names. Any other role is left empty."""
    return _match(table, kind, Columns())[0]


def has_needed_columns(header: Sequence[str], kind: Kind, given: Columns) -> bool:
    """Whether a header offers, even ambiguously, all that this kind of file must have."""
    return all(_find(name, header) for name in given.named(kind)) and all(
        given.of(role) or _candidates(header, kind, role) for role in REQUIRED[kind]
    )


def _match(table: Table, kind: Kind, given: Columns) -> tuple[Columns, list[str]]:
    listing = list_columns(table.columns)
    found: dict[str, tuple[str, ...]] = {}
    problems = []
    for role in _ROLES[kind]:
        for name in given.of(role):
            if column := _find(name, table.columns):
                found[role] = tuple(dict.fromkeys((*found.get(role, ()), column)))
            else:
                problems.append(f"has no column {name!r}. {listing} Check --{role}-column.")

    for role in (role for role in _ROLES[kind] if not given.of(role)):
        if getattr(given, role) == "" and role not in REQUIRED[kind]:
            continue
        taken = {name for names in found.values() for name in names}
        candidates = _candidates([c for c in table.columns if c not in taken], kind, role)
        if len(candidates) == 1:
            found[role] = candidates[0]
        elif candidates:
            either = " or ".join(" with ".join(map(repr, names)) for names in candidates)
            problems.append(f"could have its {role} in {either}. Choose with --{role}-column.")
        elif role in REQUIRED[kind]:
            name = "review_label" if (kind, role) == ("reviews", "label") else role
            problems.append(
                f"has no {name} column. {listing} "
                f"Name one {name!r}, or choose it with --{role}-column."
            )

    for label in found.get("label", ()):
        if label in found.get("text", ()):
            problems.append(f"cannot have {label!r} as both text and label. Choose two columns.")
        if kind == "reviews" and _holds_predictions(table, label):
            del found["label"]
            problems.append(
                f"has the model's guesses in {label!r}, and those are never taken as reviews. "
                "Put the answers that a person checked in a column named 'review_label'."
            )
    single = {role: names[0] for role, names in found.items() if role != "text"}
    return Columns(found.get("text", ()), **single), problems


def _find(name: str, columns: Sequence[str]) -> str | None:
    for form in (fold, name_key):
        if matches := [column for column in columns if form(column) == form(name)]:
            return matches[0]
    return None


def _candidates(columns: Sequence[str], kind: Kind, role: str) -> list[tuple[str, ...]]:
    """The best-named ways to fill a role. More than one means that they are equally good."""
    keys = {column: name_key(column) for column in columns}
    if role == "text" and "text" not in keys.values():
        for pair in TEXT_PAIRS:
            fields = tuple(column for name in pair if (column := _find(name, columns)))
            if len(fields) == len(pair):
                return [fields]
    is_review = (kind, role) == ("reviews", "label")
    for rank in ({REVIEW_LABEL}, {"label"}) if is_review else USUAL[role]:
        if matches := [(column,) for column, key in keys.items() if key in rank]:
            return [*matches]
    return []


def _holds_predictions(table: Table, column: str) -> bool:
    """Whether a column is one that this app's export fills, even with other columns deleted."""
    keys = {name_key(name): name for name in table.columns}
    if name_key(column) != "label":
        return name_key(column) == _PREDICTED_LABEL
    if _PREDICTED_LABEL in keys or "confidence" in keys:
        return True
    statuses = {fold(row.cells[keys["status"]]) for row in table.rows if "status" in keys}
    return bool(statuses & {"predicted", "accepted"})
