"""What the screen says that a key did, and what it says when no note is left."""

from collections.abc import Collection, Mapping

from textual.content import Content

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.tui.text import line
from robust_icl_tui.tui.widgets.answers import is_finding, name_of, said
from robust_icl_tui.words import count
from robust_icl_tui.workflow.codebook.sheet import Sheet, SheetRow
from robust_icl_tui.workflow.lookups import Status
from robust_icl_tui.workflow.review_order import OrderKind

ORDER_NAMES: dict[OrderKind, str] = {
    "import": "in import order",
    "least-sure": "least sure first",
    "patient": "patient by patient",
    "useful": "most useful first",
    "goal": "towards the goal",
    "likeliest": "likeliest first",
}
HINT = "If all is right, press c. To change an answer, go to it and press a number."
DEMO = (
    "This is a demo, on made-up notes. The app has filled in a form from the note, and shows the "
    "words behind each answer. It learns from your corrections.\n"
    "Press ↓ to go to an answer, w if it is wrong, and c when all are correct."
)


def about(sheet: Sheet, sign: str, words: Content | str, colour: str = "") -> Content:
    return Content.assemble((f"{sign} ", colour), line(sheet.note.key, 24), ": ", words)


def saved(seen: Sheet, answers: Mapping[int, Answer | None], reviewer: str) -> Content:
    given = [(row, answers[row.task.id]) for row in seen.rows if row.task.id in answers]
    if len(given) != 1:
        found = ", ".join(
            f"{name_of(row.task).plain} {said(row, answer)}"
            for row, answer in given
            if answer and is_finding(row.task.task, answer.label)
        )
        words = Content(f"{count(len(given), 'answer')} saved") + line(
            found and f". Found: {found}"
        )
        return about(seen, "✓", words, "$success")
    [(row, answer)] = given
    was, words = row.note, line(said(row, answer), 40, "bold")
    if len(seen.rows) > 1:
        words = name_of(row.task).truncate(40, ellipsis=True) + " " + words
    sign, colour = "✓", "$success"
    if was.suggested not in (None, answer):
        sign, colour = "✗", "$error"
        words += line(f"(suggested: {said(row, was.suggested)})", 48, "$muted").pad_left(1)
    if was.reviewer not in (None, reviewer):
        words += line(f", in place of {was.reviewer}'s answer", 60, "$muted")
    return about(seen, sign, words, colour)


def stands(row: SheetRow) -> Content:
    return line(f"{row.note.reviewer}'s answer stands: {said(row, row.note.reviewed)}", 80)


def undone(sheet: Sheet, task_ids: Collection[int]) -> Content:
    rows = [row for row in sheet.rows if row.task.id in task_ids]
    if len(rows) == 1 and rows[0].note.reviewer is not None:
        return about(sheet, "↶", Content("undone, so ") + stands(rows[0]))
    what = count(len(rows), "question") if len(rows) != 1 else name_of(rows[0].task).plain
    named = f"{what} " * (len(sheet.rows) > 1)
    return about(sheet, "↶", line(f"{named}undone, with what was learned from it"))


def nothing_to_review(counts: Mapping[Status, int], *, alone: bool) -> tuple[str, str]:
    """A title and its words. `alone` is for one task out of several."""
    total, reviewed, accepted = sum(counts.values()), counts["reviewed"], counts["accepted"]
    if not total:
        return "No notes yet", "Press p to open the project, and add a file of notes."
    done = f"You have reviewed {reviewed:,} of {count(total, 'note')}."
    if accepted:
        done += f" An audit accepted {accepted:,} more."
    steps = "Press e to export the answers, r for the results, or p to add more notes."
    if alone:
        steps = "Press t for the other questions."
    if counts["pending"] + counts["predicted"] + counts["failed"]:
        rest = "The rest are in an audit (press a) or another window, or their patient is settled."
        return "Nothing more to review here", f"{done} {rest}\n\n{steps}"
    return "✓ All done", f"{done}\n\n{steps}"
