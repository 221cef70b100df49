"""The question under the cursor: its wording, why its answer is suggested, and what else to see.

It is in a clinician's words. The machinery behind them is on Why.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.tui.text import chance, line, meter, plain
from robust_icl_tui.tui.widgets.answers import quoted, said
from robust_icl_tui.tui.widgets.chips import keyed
from robust_icl_tui.tui.widgets.entry import MOST_KEYS
from robust_icl_tui.workflow.form import FormRow

_RIVALS = 4
_UNLIKELY = 0.02


def not_asked(row: FormRow) -> str:
    return f"It is asked only if {row.task.rules.only_if}."


class QuestionPanel(Widget):
    """It shows as much as it has lines for, the weightiest first."""

    class Clicked(Message):
        """The user wants to know more."""

    _row: FormRow | None = None
    _votes: Sequence[Answer] = ()
    _later_key = _waiting = ""

    def show(self, row: FormRow | None, votes: Sequence[Answer] = (), later_key: str = "") -> None:
        if (row, votes, later_key) != (self._row, self._votes, self._later_key):
            self._row, self._votes, self._later_key = row, votes, later_key
            self.refresh()

    def wait_for(self, words: str) -> None:
        """What to say while there is no suggestion."""
        if words != self._waiting:
            self._waiting = words
            self.refresh()

    def on_click(self) -> None:
        self.post_message(self.Clicked())

    def render(self) -> Content:
        row, (width, height) = self._row, self.size
        if row is None or width < 1:
            return Content()
        asked = line(row.task.task.question, style="bold")
        if height <= 2 and asked.cell_length > width:
            return asked
        lines = [asked, *self._standing(row)]
        if height <= 2:
            return Content("\n").join(
                (asked, Content(" ").join(lines[1:]).truncate(width, ellipsis=True))
            )
        for block in (_rivals(row, width), _places(row, width)):
            room = height - sum(one.get_height({}, width) for one in lines) - 1
            if room > 1 and len(more := list(islice(block, max(room, 0)))) > 1:
                lines += [Content(), *(one.truncate(width, ellipsis=True) for one in more)]
        return Content("\n").join(lines)

    def _standing(self, row: FormRow) -> Iterator[Content]:
        note = row.note
        for check in row.breaks:
            yield plain(f"This breaks a check: {check}.", "$error")
        if not row.applies:
            yield plain(not_asked(row))
        elif note.reviewer is not None:
            yield plain(f"Answered by {note.reviewer}.", "$success")
        elif row.settled:
            yield Content("Another note settles it for this patient.")
        elif note.failure:
            why = f"The model failed on this note. {note.failure} You can give the answer yourself."
            yield plain(why, "$error")
        elif note.suggested is None:
            yield Content(f"No suggestion yet. {self._waiting} Or give the answer.")
        else:
            if row.later:
                words = f"A later reading says {said(row, row.later)}: press {self._later_key}."
                yield plain(words, "bold $warning")
            sure = (
                "A rough guess."
                if row.confidence is None
                else f"{chance(row.confidence)} confident."
            )
            yield Content(" ").join([Content(sure), *self._reasons(row, note.suggested)])
        if row.evidence.pointed:
            yield Content("You pointed at the marked sentence.")

    def _reasons(self, row: FormRow, suggested: Answer) -> Iterator[Content]:
        note, found, votes = row.note, row.evidence, self._votes
        if remark := next((one.remark for one in row.candidates if one.answer == suggested), ""):
            yield plain(f"({remark})")
        if found.reason:
            yield plain(f"The mention does not count: {found.reason}.")
        if note.voter_labels and not (found.sentences or note.candidates):
            said_by = Counter(map(Answer, note.voter_labels.values()))
            if suggested in said_by:
                yield Content("Similar notes have this answer.")
            else:
                other = said(row, said_by.most_common(1)[0][0])
                yield plain(f"But similar notes say {other}.", "$warning")
        if votes:
            agreeing, [(commonest, most)] = votes.count(suggested), Counter(votes).most_common(1)
            if most > agreeing:
                yield plain(f"But the model reads it as {said(row, commonest)}.", "$warning")
            elif agreeing == len(votes):
                yield Content("The model reads it this way.")
            else:
                yield Content(f"The model agrees in {agreeing} of {len(votes)} readings.")


def _rivals(row: FormRow, width: int) -> Iterator[Content]:
    """The likeliest answers, with their keys. A value is given with its words in the note."""
    note = row.note
    if not row.applies or row.confidence is None:
        return
    if row.candidates:
        names = [line(said(row, one.answer), width // 3, "bold") for one in row.candidates]
        widest = max(name.cell_length for name in names)
        for key, (one, name) in enumerate(zip(row.candidates, names, strict=True), 1):
            head = keyed(f"{key})", name.truncate(widest, pad=True)) + " "
            room = width - head.cell_length
            if len(one.spans) == 1:
                yield head + quoted(note.text.body, one.spans[0], room)
            else:
                yield head + line(one.remark, room, "$muted")
    elif len(chances := note.probabilities) > 2:
        ranked = sorted(range(len(chances)), key=lambda at: -chances[at])[:_RIVALS]
        for index in (at for at in ranked if chances[at] >= _UNLIKELY):
            name = line(said(row, Answer(index))).truncate(
                min(width - 20, 24), ellipsis=True, pad=True
            )
            key = str(index + 1) if index < MOST_KEYS else " "
            yield (
                keyed(key, name) + " " + meter(chances[index], 12) + f"{chance(chances[index]):>5}"
            )


def _places(row: FormRow, width: int) -> Iterator[Content]:
    """Each place where the note has one of the question's terms, which saves a hunt."""
    yield keyed("d", Content("Where the note mentions it").stylize("bold"))
    shown_to = -1
    for term in row.evidence.terms:
        if term.start >= shown_to:
            shown_to = term.end + width // 4
            yield quoted(row.note.text.body, term[:2], width)
