"""Which of a file's columns answer which of a codebook's tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from robust_icl_tui.codebook.named_task import DEFAULT_NAME, NamedTask, in_group, is_yes_no
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.columns import Columns, Kind, has_needed_columns
from robust_icl_tui.files.names import REVIEW_LABEL, list_columns, name_key, usual_columns
from robust_icl_tui.files.reading import Table, read_table
from robust_icl_tui.files.records import Reading
from robust_icl_tui.workflow.imports.spellings import listed
from robust_icl_tui.workflow.imports.ticks import Ticks


def options_beside(codebook: Sequence[NamedTask], one: NamedTask) -> list[NamedTask]:
    """The tasks that a list may name along with this one."""
    return in_group(codebook, one.rules.group) or [t for t in codebook if is_yes_no(t.task)]


@dataclass(frozen=True)
class AnswerColumns:
    """A task's column has its name, or its group's. For reviews, `review_` goes before that."""

    tasks: Sequence[NamedTask]
    kind: Kind

    @property
    def names(self) -> list[str]:
        """Of the tasks and their groups. None, where the usual label column is the only way."""
        names = [name for one in self.tasks for name in (one.name, one.rules.group) if name]
        return [] if self.kind == "notes" or names == [DEFAULT_NAME] else [*dict.fromkeys(names)]

    def read_table(self, path: Path, how: Reading) -> Table:
        return read_table(
            path,
            sheet=how.sheet,
            encoding=how.encoding,
            expected=[*how.given.named(self.kind), *map(self._headed, self.names)],
            suits=lambda header: self.suits(header, how.given),
        )

    def suits(self, header: Sequence[str], given: Columns) -> bool:
        return has_needed_columns(header, self.kind, self.choose(header, given))

    def choose(self, header: Sequence[str], given: Columns) -> Columns:
        """`given`, with the tasks' own columns as its `answers` if the header has any."""
        is_several = len(self.tasks) > 1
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
        return any(self._among(name, [column]) for name in self.names)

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

    @property
    def _groups(self) -> int:
        return len({name_key(one.rules.group) for one in self.tasks if one.rules.group})

    def _headed(self, name: str) -> str:
        return f"review_{name}" if self.kind == "reviews" else name

    def _among(self, name: str, answers: Sequence[str]) -> str | None:
        keys = name_key(name), name_key(self._headed(name))
        return next((column for column in answers if name_key(column) in keys), None)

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
