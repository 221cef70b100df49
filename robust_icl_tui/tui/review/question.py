"""The question under the cursor: its wording, why its answer is suggested, and what else to see.

It is in a clinician's words. The machinery behind them is on Why.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.tui.text import chance, line, plain
from robust_icl_tui.tui.widgets.answers import quoted, said
from robust_icl_tui.tui.widgets.chips import keyed
from robust_icl_tui.workflow.evidence import TermMark
from robust_icl_tui.workflow.form import FormRow

_RIVALS = 4
_UNLIKELY = 0.05


def not_asked(row: FormRow) -> str:
    return f"It is asked only if {row.task.rules.only_if}."


class QuestionPanel(Widget):
    """It shows as much as it has lines for, the weightiest first."""

    class Clicked(Message):
        """The user wants to know more."""

    _row: FormRow | None = None
    _votes: Sequence[Answer] = ()
    _keys: Mapping[Answer, str] = {}
    _waiting = ""

    def show(self, row: FormRow, votes: Sequence[Answer], keys: Mapping[Answer, str]) -> None:
        """`keys` are those of the answers that have one."""
        if (row, votes, keys) != (self._row, self._votes, self._keys):
            self._row, self._votes, self._keys = row, votes, keys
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

        def room() -> int:
            return height - sum(max(one.get_height({}, width), 1) for one in lines) - 1

        if row.applies and room() > 0 and (rivals := list(_rivals(row, self._keys, width))):
            lines += [Content(), *(one.truncate(width, ellipsis=True) for one in rivals[: room()])]
        if places := _places(row, width, room()):
            lines += [Content(), *places]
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
            yield Content(f"No suggestion yet. {self._waiting}")
        else:
            if row.later:
                later, key = said(row, row.later), self._keys.get(row.later, "l")
                yield plain(f"A later reading says {later}: press {key}.", "bold $warning")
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
            yield plain(f"The mention is {found.reason}, so it does not count.")
        if note.voter_labels and not (found.sentences or note.candidates):
            said_by = Counter(map(Answer, note.voter_labels.values()))
            if row.is_doubtful:
                yield Content("It is a guess from the note as a whole.")
            elif suggested in said_by:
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


def _rivals(row: FormRow, keys: Mapping[Answer, str], width: int) -> Iterator[Content]:
    """The other likely answers, with their keys. A value is given with its words in the note."""
    note, offered = row.note, [one for one in row.candidates if one.answer in keys]
    names = [line(said(row, one.answer), width // 3, "bold") for one in offered]
    for one, name in zip(offered, names, strict=True):
        name = name.truncate(max(other.cell_length for other in names), pad=True)
        head = keyed(f"{keys[one.answer]})", name) + "  "
        room = width - head.cell_length
        if len(one.spans) == 1:
            yield head + quoted(note.text.body, one.spans[0], room)
        else:
            yield head + line(one.remark, room, "$muted")
    if not note.candidates and row.is_open and row.confidence is not None:
        ranked = sorted(enumerate(note.probabilities), key=lambda pair: -pair[1])
        others = [
            keyed(keys.get(Answer(at), "l"), line(f"{said(row, Answer(at))} {chance(share)}"))
            for at, share in ranked[:_RIVALS]
            if at != note.suggestion and share >= _UNLIKELY and len(ranked) > 2
        ]
        if others:
            yield Content("  ").join([Content("Or perhaps").stylize("$muted"), *others])


def _places(row: FormRow, width: int, room: int) -> list[Content]:
    """Where the note has the question's terms, which saves a hunt. The likeliest get the room."""
    chosen: list[TermMark] = []
    for term in sorted(row.evidence.terms, key=_weight, reverse=True):
        if len(chosen) < room - 1 and all(
            abs(term.start - one.start) > width // 3 for one in chosen
        ):
            chosen.append(term)
    lines = [
        quoted(row.note.text.body, one[:2], width)
        for one in sorted(chosen, key=lambda one: one.start)
    ]
    return lines and [keyed("d", Content("Where the note mentions it").stylize("bold")), *lines]


def _weight(term: TermMark) -> float:
    """A place that names an answer or denies the matter says more than a bare term."""
    return term.strength * (2 if term.denied or term.label is not None else 1)
