"""Deciding which of a table's columns hold the text, the label, the id and the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from robust_icl_tui.codebook.task import fold
from robust_icl_tui.errors import InputError
from robust_icl_tui.files import dates, layouts
from robust_icl_tui.files.cells import value
from robust_icl_tui.files.names import (
    REVIEW_LABEL,
    TEXT_PAIRS,
    USUAL,
    list_columns,
    name_key,
    named,
    usual_columns,
)
from robust_icl_tui.files.table import Table

Kind = Literal["examples", "notes", "reviews"]

_ROLES: dict[Kind, tuple[str, ...]] = {
    "examples": ("text", "label", "id", "source", "choices", "group", "part"),
    "notes": ("text", "id", "choices", "group", "date", "part"),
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
    date: str | None = None
    part: str | None = None
    """Numbers the rows of a note that is spread over several."""
    answers: tuple[str, ...] = ()
    """In place of `label`, a column for each of several tasks. They are never guessed here."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.answers or self.of("label")

    def of(self, role: str) -> tuple[str, ...]:
        """The columns that play one role."""
        if role in ("text", "answers"):
            return self.text if role == "text" else self.answers
        name: str | None = getattr(self, role)
        return (name,) if name else ()

    def named(self, kind: Kind) -> list[str]:
        """Every column that plays a role in this kind of file."""
        return [name for role in _ROLES[kind] for name in self.of(role)]

    def describe(self) -> str:
        """As in "text 'NOTE_TEXT', id 'NOTE_ID', patient 'PAT_ID'"."""
        return ", ".join(
            f"{'patient' if role == 'group' else role} {' with '.join(map(repr, self.of(role)))}"
            for role in vars(self)
            if self.of(role) and role != "answers"
        ) + (f", answers {', '.join(map(repr, self.answers))}" if self.answers else "")


def map_columns(table: Table, kind: Kind, given: Columns) -> Columns:
    """The given columns as the file spells them, and the others found by their usual names."""
    columns, problems = _match(table, kind, given)
    if problems:
        raise InputError(f"{table.path} {problems[0]}")
    return columns


def guess_columns(table: Table, kind: Kind, given: Columns | None = None) -> Columns:
    """The columns that are clear from their names. Any other role is left empty."""
    return _match(table, kind, given or Columns())[0]


def has_needed_columns(header: Sequence[str], kind: Kind, given: Columns) -> bool:
    """Whether a header offers, even ambiguously, all that this kind of file must have."""
    return all(_find(name, header) for name in given.named(kind)) and all(
        given.of(role) or _candidates(header, kind, role) for role in needed_roles(kind, given)
    )


def needed_roles(kind: Kind, columns: Columns) -> list[str]:
    return [role for role in REQUIRED[kind] if not (role == "label" and columns.answers)]


def _match(table: Table, kind: Kind, given: Columns) -> tuple[Columns, list[str]]:
    listing = list_columns(table.columns)
    found: dict[str, tuple[str, ...]] = {"answers": given.answers}
    problems = []
    for role in _ROLES[kind]:
        for name in given.of(role):
            if column := _find(name, table.columns):
                found[role] = tuple(dict.fromkeys((*found.get(role, ()), column)))
            else:
                problems.append(f"has no column {name!r}. {listing} Check --{role}-column.")

    for role in (role for role in _ROLES[kind] if not given.of(role)):
        is_unused = getattr(given, role) == "" or (role == "label" and given.answers)
        if is_unused and role not in needed_roles(kind, given):
            continue
        taken = {name for names in found.values() for name in names}
        free = [column for column in table.columns if column not in taken]
        if role in table.roles and (kind, role) != ("reviews", "label"):
            candidates: list[tuple[str, ...]] = [(c,) for c in table.roles[role] if c in free]
        else:
            candidates = _candidates(free, kind, role)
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

    for text in () if given.text else found.get("text", ())[-1:]:
        if (more := layouts.continuation(table, text)) and more not in given.named(kind):
            del found["text"]
            problems.append(
                f"may continue the text of {text!r} in {more!r}. Name each column that holds it "
                "with --text-column."
            )

    if kind != "reviews":
        guessed = {role for role in _ROLES[kind] if getattr(given, role) is None}
        # With the id turned off, each row is a note, whatever its number.
        _add_from_layout(table, found, guessed - {"part"} if given.id == "" else guessed)

    for label in found.get("label", ()):
        if label in found.get("text", ()):
            problems.append(f"cannot have {label!r} as both text and label. Choose two columns.")
        if kind == "reviews" and _holds_predictions(table, label):
            del found["label"]
            problems.append(
                f"has the model's guesses in {label!r}, and those are never taken as reviews. "
                "Put the answers that a person checked in a column named 'review_label'."
            )
    single = {role: names[0] for role, names in found.items() if role not in ("text", "answers")}
    return Columns(found.get("text", ()), answers=given.answers, **single), problems


def _add_from_layout(table: Table, found: dict[str, tuple[str, ...]], guessed: set[str]) -> None:
    def free() -> list[str]:
        return [name for name in table.columns if not any(name in own for own in found.values())]

    def one(role: str) -> str | None:
        return next(iter(found.get(role, ())), None)

    def settle(role: str, column: str | None) -> None:
        if column and role in guessed:
            found[role] = (column,)

    text = found.get("text", ())
    # REDCap has a record's other fields, its MRN among them, on a row of their own.
    if not (group := one("group")) or not layouts.fills(table, group, text):
        settle("group", layouts.record_column(table.columns))
    if "part" in guessed:
        spare_ids = named(free(), layouts.PARTED_IDS) if "id" in guessed else []
        id = one("id") or next(iter(spare_ids), None)
        if part := layouts.part_column(table, free(), id):
            settle("part", part)
            settle("id", id)
    if "source" in guessed and "source" not in table.roles:
        item = (*found.get("id", ()), *text)
        settle("source", layouts.annotator_column(table, free(), item, one("source")))
    if "date" in guessed:
        dated = {c: sum(bool(value(r, c)) for r in table.rows) for c in named(free(), dates.NAMES)}
        settle("date", max(filter(dated.get, dated), key=dated.__getitem__, default=None))


def _find(name: str, columns: Sequence[str]) -> str | None:
    for form in (fold, name_key):
        if matches := [column for column in columns if form(column) == form(name)]:
            return matches[0]
    return None


def _candidates(columns: Sequence[str], kind: Kind, role: str) -> list[tuple[str, ...]]:
    """The best-named ways to fill a role. More than one means that they are equally good."""
    if role not in USUAL:
        return []
    keys = {column: name_key(column) for column in columns}
    if role == "text" and "text" not in keys.values():
        for pair in TEXT_PAIRS:
            fields = tuple(column for name in pair if (column := _find(name, columns)))
            if len(fields) == len(pair):
                return [fields]
        if reference := _reference_fields(columns):
            return [reference]
    is_review = (kind, role) == ("reviews", "label")
    for rank in ({REVIEW_LABEL}, {"label"}) if is_review else USUAL[role]:
        if matches := [(column,) for column, key in keys.items() if key in rank]:
            return [*matches]
    return []


def _reference_fields(columns: Sequence[str]) -> tuple[str, ...]:
    """A reference's title and abstract, which beat the reader's own notes beside them."""
    fields = (*named(columns, layouts.TITLE_NAMES)[:1], *named(columns, layouts.ABSTRACT_NAMES)[:1])
    usual = usual_columns(columns, "text")
    has_note_text = not USUAL["text"][1].isdisjoint(map(name_key, usual))
    return () if len(fields) < 2 or has_note_text or usual == [fields[1]] else fields


def _holds_predictions(table: Table, column: str) -> bool:
    """Whether a column is one that this app's export fills, even with other columns deleted."""
    keys = {name_key(name): name for name in table.columns}
    if name_key(column) != "label":
        return name_key(column) == _PREDICTED_LABEL
    if _PREDICTED_LABEL in keys or "confidence" in keys:
        return True
    statuses = {fold(row.cells[keys["status"]]) for row in table.rows if "status" in keys}
    return bool(statuses & {"predicted", "accepted"})
