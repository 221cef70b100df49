"""What became of each row of a file. An import accounts for every row, or adds nothing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.columns import Columns, Kind
from robust_icl_tui.files.records import Record, Records, Refusal
from robust_icl_tui.store.store import Store
from robust_icl_tui.words import count


@dataclass
class Imported:
    """One file's account: read = added + joined + duplicates + blank + refused."""

    path: Path
    read: int
    added: int = 0
    duplicates: int = 0
    blank: int = 0
    """Rows in which nobody wrote an answer, in a file of reviews or for several tasks."""
    refused: list[Refusal] = field(default_factory=list)
    replaced: int = 0
    """Of the reviews added, those that took the place of another answer."""
    corrected: int = 0
    """Of the duplicates, the notes whose patient, date or REDCap record the file changed."""
    joined: int = 0
    """Rows that are later parts of another row's note."""
    columns: Columns = field(default_factory=Columns)
    remarks: list[str] = field(default_factory=list)
    """What the user should know of how the file was read."""
    new_labels: list[str] = field(default_factory=list)
    by_task: dict[str, int] = field(default_factory=dict)
    """With several tasks, the answers added to each."""
    refused_answers: list[Refusal] = field(default_factory=list)
    """With several tasks, the cells refused in rows that were otherwise taken."""
    number: int = 0
    """For `undo_import`. 0 if nothing was added."""
    is_new: dict[int, bool] = field(default_factory=dict, repr=False)
    """For each record that was not refused, by its place."""

    def __str__(self) -> str:
        joined = f", {self.joined:,} joined to them" if self.joined else ""
        blank = f", {self.blank:,} unanswered" if self.blank else ""
        replaced = f" ({self.replaced:,} in place of an earlier review)" if self.replaced else ""
        corrected = f" ({self.corrected:,} corrected)" if self.corrected else ""
        return (
            f"{self.path.name}: {self.read:,} read, {self.added:,} added{replaced}{joined}, "
            f"{self.duplicates:,} duplicates{corrected}{blank}, {len(self.refused):,} refused"
        )

    @property
    def share_refused(self) -> str:
        share = len(self.refused) / self.read
        return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"

    def about_reading(self) -> Iterator[str]:
        yield f"Columns: {self.columns.describe()}. Rows refused: {self.share_refused}."
        if self.by_task:
            added = ", ".join(f"{name} {number:,}" for name, number in self.by_task.items())
            yield f"{count(sum(self.by_task.values()), 'answer')} added: {added}."

    def lines_by_reason(self) -> dict[str, list[int]]:
        lines: dict[str, list[int]] = {}
        for refusal in (*self.refused, *self.refused_answers):
            lines.setdefault(refusal.reason, []).append(refusal.line)
        return lines

    def require_rows(self, kind: Kind) -> None:
        if not self.read:
            raise InputError(
                f"{self.path} is empty: it has a header and no {kind}. Nothing was added."
            )
        if self.refused and not self.added + self.duplicates:
            first = self.refused[0]
            raise InputError(
                f"{self.path} has no row that can be added. On line {first.line}, {first.reason}. "
                "Nothing was added."
            )


class RowRefused(Exception):
    """One row cannot be added."""


def begin_account(file: Records) -> Imported:
    return Imported(
        file.path,
        file.read,
        blank=file.blank,
        refused=list(file.refused),
        joined=file.joined,
        columns=file.columns,
        remarks=list(file.remarks),
    )


def account_for(kind: Kind, file: Records, add: Callable[[Record], bool]) -> Imported:
    """`add` says whether the record was new."""
    account = begin_account(file)
    for record in file.records:
        try:
            account.is_new[record.place] = is_new = add(record)
        except RowRefused as refusal:
            account.refused.append(Refusal(record.line, str(refusal), record.place))
        else:
            account.added += is_new
            account.duplicates += not is_new
    account.refused.sort(key=lambda refusal: refusal.line)
    if not file.columns.answers:  # one task's share of a file may well be empty
        account.require_rows(kind)
    return account


def log_import(store: Store, kind: str, account: Imported, **more: Any) -> None:
    """`more` is what taking the import back needs."""
    if account.added or account.corrected:
        counts = {"read": account.read, "added": account.added, "refused": len(account.refused)}
        append = store.log.append_shared if kind == "notes" else store.log.append
        more = {key: one for key, one in more.items() if one}
        account.number = append("import", of=kind, **counts, **more)


def as_ranges(numbers: list[int]) -> list[list[int]]:
    """Each run's first and last number, which keeps an import's event short."""
    ranges: list[list[int]] = []
    for number in sorted(numbers):
        if ranges and ranges[-1][1] == number - 1:
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    return ranges
