"""Why a label is suggested: each voter's answer, and the examples behind each prompt's vote."""

from collections import Counter
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from robust_icl_tui.codebook.answers import Answer, Candidate
from robust_icl_tui.tui.text import chance, line
from robust_icl_tui.tui.widgets.answers import quoted, said
from robust_icl_tui.tui.widgets.frame import KeyBar, Page, TitleBar
from robust_icl_tui.tui.widgets.table import Column, Row, Table
from robust_icl_tui.words import count
from robust_icl_tui.workflow.evidence import VoterRecord
from robust_icl_tui.workflow.explaining import PromptVote
from robust_icl_tui.workflow.form import FormRow
from robust_icl_tui.workflow.lookups import Note
from robust_icl_tui.workflow.project import Project

_REVIEWS = "your reviews"
_EXAMPLE_WIDTH = 600
_COLUMNS = (
    Column("Prompt", 6, right=True),
    Column("Voted"),
    Column("Sure", 4, right=True),
    Column("Examples from"),
)


class WhyScreen(Page[None]):
    HELP = """Several voters answer each question, and each is weighed by its record on notes that
    it was not fitted to. Most need no language model: they go by where the note names an answer
    (mentions), by the words near the question's terms, by its sentences or words, or by its
    embedding (likeness in meaning to other notes). Where they are unsure, the model reads the note
    several times, each time after other examples. Those prompts' votes are the committee."""
    CSS = """
    WhyScreen #summary { padding: 0 1; }
    WhyScreen.-tall #summary { margin: 1 0; }
    WhyScreen Table { height: auto; max-height: 40%; }
    WhyScreen #examples { height: 1fr; }
    WhyScreen.-wide #parts { layout: horizontal; }
    WhyScreen.-wide Table { width: 45%; height: 100%; max-height: 100%; }
    WhyScreen.-wide #examples { width: 1fr; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "back", show=False),
        Binding("space", "turn", "More examples", tooltip="Page through the prompt's examples"),
    ]

    def __init__(self, project: Project, note: Note) -> None:
        super().__init__()
        self._project, self._note = project, note
        self._shown, self._explained = FormRow(project.named_task, note), project.explain(note)
        self._votes = self._explained.votes
        self._table = Table(_COLUMNS, self._rows)
        self._words = Static()
        self._examples = VerticalScroll(self._words, id="examples", classes="panel")

    def compose(self) -> ComposeResult:
        yield TitleBar("Why", f"Note {self._note.key}: {self._project.task.question}")
        yield Static(self._summary(), id="summary")
        yield Container(self._table, self._examples, id="parts")
        yield KeyBar()

    def on_mount(self) -> None:
        self._table.border_title = "The committee's votes"
        self._table.show(len(self._votes))
        self._table.display = self._examples.display = bool(self._votes)
        self.on_table_moved()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or bool(self._votes)

    def on_table_moved(self) -> None:
        if not self._votes:
            return
        examples = self._votes[self._table.cursor].examples
        self._examples.border_title = (
            f"Prompt {self._table.cursor + 1} showed {count(len(examples), 'example')}"
        )
        entries = [
            Content.assemble(
                line(example.label, 80, "bold $primary"),
                line(f"from {example.source or _REVIEWS}", 60, "$muted").pad_left(2),
                "\n",
                line(example.text.body, _EXAMPLE_WIDTH),
            )
            for example in examples
        ]
        self._words.update(Content("\n\n").join(entries) or "It had only the question to go by.")
        self._examples.scroll_home(animate=False)

    def action_turn(self) -> None:
        if self._examples.is_vertical_scroll_end:
            self._examples.scroll_home(animate=False)
        else:
            self._examples.scroll_page_down(animate=False)

    def _summary(self) -> Content:
        row, note, weighing = self._shown, self._note, self._explained.weighing
        words = f"is suggested, {chance(row.confidence)} confident."
        if row.confidence is None:
            words = "is a rough guess, from one prompt."
        elif self._votes and weighing:
            words += f" The committee carries {1 - weighing.voter_share:.0%} of the result."
            if weighing.texts:
                words += (
                    f" On {count(weighing.texts, 'text')} of known label it was right on "
                    f"{weighing.committee_right:.0%}, and the other voters on "
                    f"{weighing.voter_right:.0%}."
                )
        elif self._explained.has_no_passage:
            words += " None of the terms is in it, so the language model had nothing to read."
        elif not self._votes:
            words += " The language model has not read this note."
        firsts = [*map(Answer, note.voter_labels.values()), *(one.answer for one in self._votes)]
        if firsts and note.suggested not in firsts and not note.candidates:
            words += (
                " No voter put it first. It comes out best once all their chances are added up, "
                "with how common each answer has been."
            )
        heading = Content.assemble(
            line(said(row, note.suggested), 80, "bold $primary"), " ", line(words)
        )
        if note.candidates:
            return Content("\n").join([heading, *map(self._candidate, note.candidates)])
        records = {one.name: one for one in self._explained.voters}
        voters = [self._voter(*one, records.get(one[0])) for one in note.voter_labels.items()]
        return Content("\n").join([heading, *voters])

    def _candidate(self, one: Candidate) -> Content:
        words = quoted(self._note.text.body, one.spans[0], 46) if len(one.spans) == 1 else Content()
        return Content.assemble(
            self._sign(one.answer),
            line(said(self._shown, one.answer)).truncate(16, ellipsis=True, pad=True),
            f"{chance(one.probability):>4}  ",
            words,
            line(one.remark, style="$muted").pad_left(bool(words)),
        )

    def _voter(self, name: str, label: int, record: VoterRecord | None) -> Content:
        names = self._project.task.answers(self._note.text)
        facts, width = "", min(max(map(len, names)), 24)
        if record:
            facts = f"  weight {record.share:.0%}"
            facts += "" if record.right is None else f", right on {record.right:.0%} of reviews"
        return Content.assemble(
            line(name.capitalize()).truncate(14, pad=True),
            self._sign(Answer(label)),
            line(names[label]).truncate(width, ellipsis=True, pad=True),
            (facts, "$muted"),
        )

    def _sign(self, answer: Answer) -> tuple[str, str]:
        return ("● ", "$primary") if answer == self._note.suggested else ("○ ", "$muted")

    def _rows(self, wanted: range) -> list[Row]:
        return [self._row(index, self._votes[index]) for index in wanted]

    def _row(self, index: int, vote: PromptVote) -> Row:
        drawn = Counter(example.source or _REVIEWS for example in vote.examples)
        return (
            str(index + 1),
            Content.assemble(self._sign(vote.answer), line(said(self._shown, vote.answer))),
            chance(vote.probability),
            line(", ".join(f"{name} ({n})" for name, n in drawn.most_common()) or "none"),
        )
