"""What the screen says that a key did, and what it says when no note is left."""

from collections.abc import Collection, Mapping

from textual.content import Content

from robust_icl_tui.codebook.named_task import all_clear_label
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.answers import is_finding, name_of
from robust_icl_tui.words import count
from robust_icl_tui.workflow import reviewing
from robust_icl_tui.workflow.codebook.sheet import Sheet, SheetRow
from robust_icl_tui.workflow.lookups import Status


def about(sheet: Sheet, sign: str, words: Content | str, colour: str = "") -> Content:
    return Content.assemble((f"{sign} ", colour), line(sheet.note.key, 24), ": ", words)


def answer(row: SheetRow) -> str:
    return reviewing.describe_answer(row.task.task, row.note.text, row.note.review_label)


def saved(seen: Sheet, now: Sheet, task_ids: Collection[int], *, named: bool) -> Content:
    """`named` is for a project with several tasks."""
    before = {row.task.id: row.note for row in seen.rows}
    rows = [row for row in now.rows if row.task.id in task_ids]
    if len(rows) != 1:
        found = [row for row in rows if is_finding(row.task.task, row.note.review_label)]
        names = ", ".join(name_of(row.task).plain + _unless_yes(row) for row in found)
        words = Content(f"{count(len(rows), 'answer')} saved") + line(names and f". Found: {names}")
        return about(now, "✓", words, "$success")
    [row] = rows
    was, words = before[row.task.id], line(answer(row), 40, "bold")
    if named:
        words = name_of(row.task).truncate(40, ellipsis=True) + " " + words
    sign, colour = "✓", "$success"
    if was.suggestion not in (None, row.note.review_label):
        assert was.suggestion is not None
        sign, colour = "✗", "$error"
        words += line(f", not {row.task.task.answers(was.text)[was.suggestion]}", 40, "$muted")
    if was.reviewer not in (None, row.note.reviewer):
        words += line(f", in place of {was.reviewer}'s answer", 60, "$muted")
    return about(now, sign, words, colour)


def _unless_yes(row: SheetRow) -> str:
    return "" if all_clear_label(row.task.task) is not None else f" = {answer(row)}"


def stands(row: SheetRow) -> Content:
    return line(f"{row.note.reviewer}'s answer stands: {answer(row)}", 80)


def undone(sheet: Sheet, task_ids: Collection[int], *, named: bool) -> Content:
    rows = [row for row in sheet.rows if row.task.id in task_ids]
    if len(rows) == 1 and rows[0].note.reviewer is not None:
        return about(sheet, "↶", Content("undone, so ") + stands(rows[0]))
    what = count(len(rows), "question") if len(rows) != 1 else name_of(rows[0].task).plain
    return about(sheet, "↶", line(f"{what} " * named + "undone, with what was learned from it"))


def nothing_to_review(counts: Mapping[Status, int] | None, *, alone: bool) -> tuple[str, str]:
    """A title and its words. `alone` is for one task out of several."""
    if counts is None:
        return "", ""
    total, reviewed, accepted = sum(counts.values()), counts["reviewed"], counts["accepted"]
    if not total:
        return "No notes yet", "Press p to open the project, and add a file of notes."
    done = f"You have reviewed {reviewed:,} of {count(total, 'note')}."
    if accepted:
        done += f" An audit accepted {accepted:,} more."
    steps = "Press e to export the labels, r for the results, or p to add more notes."
    if alone:
        steps = "Press t for the other questions."
    if counts["pending"] + counts["predicted"] + counts["failed"]:
        rest = "The rest are in an audit (press a) or another window, or their patient is settled."
        return "Nothing more to review here", f"{done} {rest}\n\n{steps}"
    return "✓ All done", f"{done}\n\n{steps}"
