"""Which of a file's columns answer which of a codebook's tasks."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from robust_icl_tui.codebook.named_task import (
    DEFAULT_NAME,
    MAX_TASKS,
    NamedTask,
    in_group,
    is_yes_no,
)
from robust_icl_tui.errors import InputError
from robust_icl_tui.files import redcap_records
from robust_icl_tui.files.cells import cleaned
from robust_icl_tui.files.columns import Columns, Kind, guess_columns, has_needed_columns
from robust_icl_tui.files.label_cells import listed_labels
from robust_icl_tui.files.names import REVIEW_LABEL, list_columns, name_key, named, usual_columns
from robust_icl_tui.files.reading import read_table, sheet_names
from robust_icl_tui.files.records import Reading, Records, table_records
from robust_icl_tui.files.table import WORKBOOK_SUFFIXES, Table
from robust_icl_tui.workflow.imports import answer_cells
from robust_icl_tui.workflow.imports.returned_files import DATA_SHEET, DETAILS_SHEET, misplaced
from robust_icl_tui.workflow.imports.spellings import listed

_SEPARATORS = ("|", ";", "#", ",")
_NOTHING_TICKED = frozenset(map(name_key, ("none", "none of these", "none of the above")))
_key = lru_cache(maxsize=4 * MAX_TASKS)(name_key)


def options_beside(codebook: Sequence[NamedTask], one: NamedTask) -> list[NamedTask]:
    """The tasks that a list may name along with this one."""
    return in_group(codebook, one.rules.group) or [t for t in codebook if is_yes_no(t.task)]


@dataclass(frozen=True)
class AnswerColumns:
    """A task's column has its name, or its group's. For reviews, `review_` goes before that."""

    tasks: Sequence[NamedTask]
    kind: Kind

    @cached_property
    def names(self) -> list[str]:
        """Of the tasks and their groups. None, where the usual label column is the only way."""
        names = [name for one in self.tasks for name in (one.name, one.rules.group) if name]
        return [] if self.kind == "notes" or names == [DEFAULT_NAME] else [*dict.fromkeys(names)]

    def read_table(self, path: Path, how: Reading) -> Table:
        table = read_table(
            path,
            sheet=how.sheet or self.usual_sheet(path),
            encoding=how.encoding,
            expected=[*how.given.named(self.kind), *map(self._headed, self.names)],
            suits=lambda header: self.suits(header, how.given),
        )
        return redcap_records.with_task_names(table, self._redcap_names(table.columns, how.given))

    def usual_sheet(self, path: Path) -> str | None:
        """Of the app's own workbook, whose first sheet does not say which answers are guesses."""
        is_workbook = self.kind != "notes" and path.suffix.lower() in WORKBOOK_SUFFIXES
        is_ours = is_workbook and {DATA_SHEET, DETAILS_SHEET, "Codebook"} <= set(sheet_names(path))
        return DETAILS_SHEET if is_ours else None

    def records(self, table: Table, given: Columns, how: Reading) -> Records:
        """With the tasks' own labels and values in place of codes, guesses and other formats."""
        if self.kind != "notes" and self.tasks:
            label = guess_columns(table, self.kind, given).label
            held = (self.of_task(one, given.answers) or label for one in self.tasks)
            tasks = {column: one for column, one in zip(held, self.tasks, strict=True) if column}
            if self.kind == "examples":
                table = answer_cells.without_guesses(table, tasks)
            elif remark := misplaced(table):
                table = table.remarking(remark)
            table = redcap_records.decoded(table, tasks, how.redcap_values, how.missing)
            table = answer_cells.with_values(table, tasks, how.date_order)
        file = table_records(
            table, self.kind, given, repeated_ids=how.repeated_ids, date_order=how.date_order
        )
        return replace(file, exact_patients=how.exact_patients)

    def suits(self, header: Sequence[str], given: Columns) -> bool:
        names = self._redcap_names(header, given)
        header = [names.get(column, column) for column in header]
        return has_needed_columns(header, self.kind, self.choose(header, given))

    def _redcap_names(self, header: Sequence[str], given: Columns) -> dict[str, str]:
        taken = set(map(name_key, given.named(self.kind)))
        free = [column for column in header if name_key(column) not in taken]
        return redcap_records.task_names(free, self.tasks) if self.names else {}

    def choose(self, header: Sequence[str], given: Columns) -> Columns:
        """`given`, with the tasks' own columns as its `answers` if the header has any."""
        is_several, record = len(self.tasks) > 1, redcap_records.record_column(self.tasks)
        if self.kind == "reviews" and given.id is None and not usual_columns(header, "id"):
            given = replace(given, id=next(iter(named(header, record)), None))
        if not self.names or (given.label and not is_several):
            return given
        taken = {name_key(name) for name in replace(given, label=None).named(self.kind)}
        free = {name_key(name): name for name in header if name_key(name) not in taken}
        if given.label:
            answers = [name for key, name in free.items() if key == name_key(given.label)]
            if self.kind == "reviews" and self._are_guesses(header, answers):
                answers = []
        elif self.kind == "reviews" and not is_several and REVIEW_LABEL in free:
            answers = []
        else:
            answers = self._named(free, header)
        return replace(given, label=None, answers=tuple(answers)) if answers else given

    def with_list(self, table: Table, chosen: Columns) -> Columns:
        """With a label column too, if it lists tasks that have no column, as `["cough"]` does."""
        if self.kind != "examples" or len(self.tasks) < 2 or chosen.label:
            return chosen
        free = [name for name in table.columns if name not in (*chosen.answers, *chosen.text)]
        for column in (*table.roles.get("label", ()), *usual_columns(free, "label")):
            answers = (*chosen.answers, column)
            listed_tasks = [
                one
                for one in self.tasks
                if self.of_ticks(one, answers) == column and not self.of_task(one, answers)
            ]
            cells = (row.cells[column] for row in table.rows)
            if column in free and listed_tasks and Ticks(listed_tasks, cells).ever_ticked:
                return replace(chosen, answers=answers)
        return chosen

    def is_named(self, column: str) -> bool:
        return _key(column) in self._keys

    @cached_property
    def _keys(self) -> set[str]:
        return {name_key(form) for name in self.names for form in (name, self._headed(name))}

    def require(self, table: Table, chosen: Columns) -> None:
        if len(self.tasks) > 1 and self.names and not chosen.answers:
            raise InputError(
                f"{table.path} has no column of answers that is named for a task "
                f"({listed([*map(self._headed, self.names)])}). {list_columns(table.columns)} "
                "Rename its columns, or import it for one task with --task-name."
            )

    def of_task(self, one: NamedTask, answers: Sequence[str]) -> str | None:
        """The column that holds this task's label."""
        return self._among(one.name, answers)

    def of_ticks(self, one: NamedTask, answers: Sequence[str]) -> str | None:
        """The column that lists the ticked options, of which this task is one."""
        if one.rules.group and (column := self._among(one.rules.group, answers)):
            return column
        # A column of another name was chosen to stand for the only group, or the yes/no tasks.
        is_option = bool(one.rules.group) if self._groups else is_yes_no(one.task)
        others = [column for column in answers if not self.is_named(column)]
        return others[0] if others and is_option and self._groups < 2 else None

    @cached_property
    def _groups(self) -> int:
        return len({name_key(one.rules.group) for one in self.tasks if one.rules.group})

    def _headed(self, name: str) -> str:
        return f"review_{name}" if self.kind == "reviews" else name

    def _among(self, name: str, answers: Sequence[str]) -> str | None:
        keys = name_key(name), name_key(self._headed(name))
        return next((column for column in answers if _key(column) in keys), None)

    def _named(self, free: dict[str, str], header: Sequence[str]) -> list[str]:
        headed, plain = (
            [free[key] for key in map(name_key, names) if key in free]
            for names in (map(self._headed, self.names), self.names)
        )
        return headed or ([] if self._are_guesses(header, plain) else plain)

    def _are_guesses(self, header: Sequence[str], columns: Sequence[str]) -> bool:
        """Whether an export filled any of these, which a column beside it gives away."""
        keys = set(map(name_key, header))
        return self.kind == "reviews" and any(
            name_key(mark) in keys
            for name in columns
            for mark in (f"{name}_status", f"{name}_confidence", "predicted_label", "confidence")
            if not name_key(name).startswith("review")
        )


class Ticks:
    """A column whose cells list the options that were ticked, each of which is a yes/no task."""

    def __init__(self, options: Sequence[NamedTask], cells: Iterable[str]) -> None:
        self.options = [one.option for one in options]
        self._ids = {name_key(words): one.id for one in options for words in (one.name, one.option)}
        self._ticked: dict[str, set[int]] = {}
        self.unknown: dict[str, str] = {}
        """Each listed word that is no option, with the first cell that has it."""
        for cell in filter(None, dict.fromkeys(map(cleaned, cells))):
            with suppress(InputError):  # its row is refused when it is read
                self._ticked[cell] = self._read(cell)
        self.ever_ticked = set[int]().union(*self._ticked.values())

    def answer(self, task_id: int, cell: str) -> str:
        """An empty list ticks nothing, and a blank is no answer."""
        if not cell:
            return ""
        ticked = self._ticked[cell] if cell in self._ticked else self._read(cell)
        return "yes" if task_id in ticked else "no"

    def _read(self, cell: str) -> set[int]:
        listed = listed_labels(cell)
        keys = {
            name_key(words): words for words in (self._split(cell) if listed is None else listed)
        }
        for key in keys:
            if key not in self._ids and key not in _NOTHING_TICKED:
                self.unknown.setdefault(keys[key], cell)
        return {self._ids[key] for key in keys if key in self._ids}

    def _split(self, cell: str) -> list[str]:
        """An option may itself hold a comma, so the way that finds most options is taken."""
        if name_key(cell) in self._ids:
            return [cell]
        ways = ([*filter(None, map(str.strip, cell.split(mark)))] for mark in _SEPARATORS)
        return max(ways, key=lambda way: sum(name_key(piece) in self._ids for piece in way))
