"""A note of any length with its marks, which scrolls and can be searched."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widgets import Input, Static

from robust_icl_tui.codebook.task import Text
from robust_icl_tui.tui.keyboard import now
from robust_icl_tui.tui.text import visible
from robust_icl_tui.tui.widgets.dialogs import Field
from robust_icl_tui.tui.widgets.lines import LazyLines

Span = tuple[int, int]
_WIDEST = 110  # longer lines are hard to read
_LEGIBLE = Size(16, 2)


@dataclass(frozen=True)
class Marks:
    """Each span is in characters of the text's body."""

    evidence: tuple[Span, ...] = ()
    """Best first."""
    quotes: tuple[Span, ...] = ()
    """The few words of it that decided."""
    mentions: tuple[Span, ...] = ()
    """The other values that are offered."""
    terms: tuple[Span, ...] = ()
    denied_terms: tuple[Span, ...] = ()
    others: tuple[Span, ...] = ()
    """What decided the note's other tasks."""
    parts: tuple[Span, ...] = ()
    """The part that decided, in a note that was read in parts."""
    task_id: int = 0

    @property
    def stops(self) -> list[Span]:
        """The places to step through: the evidence, and then whatever else speaks of the matter."""
        rest = (*self.mentions, *sorted((*self.terms, *self.denied_terms)))
        apart = (one for one in rest if not any(a <= one[0] < b for a, b in self.evidence))
        return [*self.evidence, *apart]

    def placed(self, body: str) -> "Marks":
        """In characters of `visible(body)`."""
        kinds = {name: spans for name, spans in vars(self).items() if isinstance(spans, tuple)}
        moved = offsets(body, (at for spans in kinds.values() for span in spans for at in span))
        placed: dict[str, Any] = {
            name: tuple((moved[start], moved[end]) for start, end in spans)
            for name, spans in kinds.items()
        }
        return replace(self, **placed)


_UNMARKED = Marks()


def offsets(body: str, wanted: Iterable[int]) -> dict[int, int]:
    """Where each offset lies once the body's control characters are written out."""
    moved, start, length = {}, 0, 0
    for offset in sorted(set(wanted)):
        end = offset + (body[offset - 1 : offset + 1] == "\r\n")
        length += len(visible(body[start:end]))
        moved[offset], start = length, end
    return moved


def wrap(text: str, width: int) -> list[Span]:
    """Where each line of at most `width` cells starts and ends."""
    lines, start = [], 0
    while start < len(text):
        end = min(start + width, len(text))
        while end > start + 1 and (excess := cell_len(text[start:end]) - width) > 0:
            end -= (excess + 1) // 2
        gap = text.find("\n", start, end + 1)
        if gap < 0 and end < len(text):
            gap = text.rfind(" ", start + 1, end + 1)
        lines.append((start, end if gap < 0 else gap))
        start = end if gap < 0 else gap + 1
    return lines


class NoteText(LazyLines, can_focus=True):
    """Draws only the lines in view, so a long note costs little more than a short one."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {
        f"note--{kind}"
        for kind in ("name", "match", "current", "quote", "deciding", "other", "term", "denied")
    }
    DEFAULT_CSS = """
    NoteText {
        & > .note--name { color: $primary; text-style: bold; }
        & > .note--quote { background: $accent; color: $background; text-style: bold; }
        & > .note--deciding { background: $accent 25%; }
        & > .note--other { background: $primary 28%; }
        & > .note--term { text-style: bold underline; }
        & > .note--denied { text-style: underline; }
        & > .note--match { background: $secondary 45%; text-style: underline; }
        & > .note--current { background: $secondary; color: $background; text-style: bold; }
    }
    """

    class Scrolled(Message):
        """`lines_out_of_view` has changed."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.matches: list[Span] = []
        self.current = 0
        self._names: list[Span] = []
        self.marks = _UNMARKED
        self.stop: int | None = None
        """The place in `marks.stops` of the one that stands out."""
        self._lines: list[Span] = []
        self._width = self._shown_width = 0
        self._style = Style()
        self._deciding: Span | None = None
        self._opening = False
        self._opened_at = 0
        self._reported = (0, 0)
        self.drawn_at = math.inf
        """Since when this text has been on the terminal, with nothing over it."""

    @property
    def is_legible(self) -> bool:
        """Whether the window leaves room for a few words of it."""
        room = self.screen.find_widget(self).visible_region if self.region else Region()
        lines = min(_LEGIBLE.height, max(len(self._lines), 1))
        return room.width >= _LEGIBLE.width and room.height >= lines

    @property
    def lines_out_of_view(self) -> tuple[int, int]:
        """Above and below."""
        above = self.scroll_offset.y
        return above, max(len(self._lines) - above - self.size.height, 0)

    @property
    def is_untouched(self) -> bool:
        """The user has neither scrolled nor searched."""
        return self.scroll_offset.y == self._opened_at and not self.matches

    def lose_sight(self) -> None:
        self.drawn_at = math.inf

    def show(self, text: Text, marks: Marks) -> None:
        self.lose_sight()
        self.text, self.matches, names = visible(text.body), [], []
        start = 0
        for name, value in text.fields if len(text.fields) > 1 else ():
            names.append((start, start + len(name) + 1))
            start += len(f"{name}: {value}\n")
        moved = offsets(text.body, (at for span in names for at in span))
        self._names = [(moved[start], moved[end]) for start, end in names]
        if text.choices:
            listed = (f"{number}. {visible(one)}" for number, one in enumerate(text.choices, 1))
            self.text = "\n".join((self.text, "", *listed))
        self.marks, self._opening = marks.placed(text.body), True
        self.stop = 0 if marks.evidence else None
        self._lay_out()

    def mark(self, text: Text, marks: Marks) -> None:
        """Go to the evidence, unless it changed by itself while the user scrolled or searched."""
        old, self.marks = self.marks, marks.placed(text.body)
        turned = old.task_id != marks.task_id
        if turned or (old.stops, old.parts) != (self.marks.stops, self.marks.parts):
            self.stop = 0 if marks.evidence else None
            if turned or self.is_untouched:
                self._open_at_evidence()
        self.refresh()

    def step_evidence(self) -> None:
        if stops := self.marks.stops:
            self.stop = 0 if self.stop is None else (self.stop + 1) % len(stops)
            self._reveal(stops[self.stop])
            self.refresh()

    def find(self, sought: str, start: int = 0) -> None:
        """Mark each match, whatever its case and spacing, and go to the first one from `start`."""
        pattern = r"\s+".join(re.escape(word) for word in sought.split())
        found = re.finditer(pattern, self.text, re.IGNORECASE) if pattern else ()
        self.matches = [match.span() for match in found]
        self.current = bisect_right(self.matches, (start, 0))
        self.step(0)

    def step(self, by: int) -> None:
        if self.matches:
            self.current = (self.current + by) % len(self.matches)
            self._reveal(self.matches[self.current])
        self.refresh()

    def on_resize(self) -> None:
        if self._opening or self._room != self._width:
            self._lay_out()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._style = self.rich_style  # it is worked out anew each time it is read
        self._deciding, self._shown_width = self.deciding, self.size.width
        if self._width > self.scrollable_content_region.width > 0:  # no letter may be cut off
            self.call_later(self._lay_out)
        if self.screen.is_active:
            self.drawn_at = min(self.drawn_at, now())
        if self._reported != self.lines_out_of_view:
            self._reported = self.lines_out_of_view
            self.post_message(self.Scrolled())
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        if y >= len(self._lines):
            return Strip.blank(self._shown_width, self._style)
        start, end = self._lines[y]
        is_deciding = self._deciding and self._deciding[0] < end and start < self._deciding[1]
        segments = [Segment("▎" if is_deciding else " ", self._style + self._marking("name"))]
        marked = [one for one in self._marked(start, end) if one[0][0] < end and one[0][1] > start]
        cuts = {start, end, *(at for span, _ in marked for at in span if start < at < end)}
        for first, last in pairwise(sorted(cuts)):
            styles = (self._marking(kind) for span, kind in marked if span[0] <= first < span[1])
            segments.append(Segment(self.text[first:last], sum(styles, self._style)))
        return Strip(segments).adjust_cell_length(self._shown_width, self._style)

    def _marking(self, kind: str) -> Style:
        on_top = kind in ("term", "denied")  # these keep the background
        return self.get_component_rich_style(f"note--{kind}", partial=on_top)

    @property
    def page(self) -> int:
        """The lines to scroll by, so that the last one stays in view."""
        return max(self.size.height - 1, 1)

    @property
    def top(self) -> int:
        """Where the first line in view starts."""
        return self._lines[min(self.scroll_offset.y, len(self._lines) - 1)][0] if self._lines else 0

    @property
    def _room(self) -> int:
        """The same with a scroll bar as without, so that its coming moves no word."""
        return min(self.size.width - 2, self.scrollable_content_region.width or _WIDEST)

    @property
    def deciding(self) -> Span | None:
        return (
            next(iter(self.marks.parts), None) if self.stop is None else self.marks.stops[self.stop]
        )

    def _marked(self, start: int, end: int) -> Iterator[tuple[Span, str]]:
        """At least all that touches this stretch of the text. Later ones are drawn on top."""
        marks = self.marks
        yield from ((span, "name") for span in self._names)
        yield from ((span, "other") for span in marks.others)
        if self._deciding and self.stop is not None:
            yield self._deciding, "deciding"
        yield from ((span, "term") for span in (*marks.terms, *marks.mentions))
        yield from ((span, "denied") for span in marks.denied_terms)
        yield from ((span, "quote") for span in marks.quotes)
        near = max(bisect_right(self.matches, (start, 0)) - 1, 0)
        for index in range(near, bisect_right(self.matches, (end, 0))):
            yield self.matches[index], "current" if index == self.current else "match"

    def _reveal(self, span: Span) -> None:
        """Scroll only if some of it is out of view, and then leave a few lines above it."""
        first, last, height = self._line_at(span[0]), self._line_at(span[1] - 1), self.size.height
        if first < self.scroll_offset.y or last >= self.scroll_offset.y + height:
            self.set_top(first - max(height - (last - first), 0) // 3)

    def _open_at_evidence(self) -> None:
        """A long sentence may not fit, and its deciding words must."""
        first = self.deciding or next(iter((*self.marks.stops, *self.marks.others)), None)
        for span in () if self._opening else filter(None, (first, *self.marks.quotes[:1])):
            self._reveal(span)
        self._opened_at = self.scroll_offset.y

    def _line_at(self, offset: int) -> int:
        return max(bisect_right(self._lines, offset, key=lambda span: span[0]) - 1, 0)

    def _lay_out(self) -> None:
        if not self.size.width:
            return
        unmoved = self._opening or self.scroll_offset.y == self._opened_at
        top = 0 if self._opening else self.top
        self._width, self._opening = self._room, False
        self._lines = wrap(self.text, min(max(self._width - 1, 2), _WIDEST))
        self.set_length(len(self._lines))
        self.set_top(self._line_at(top))
        if unmoved:
            self._open_at_evidence()
        self.refresh()


class NoteView(Vertical):
    """Its keys work while it has the focus."""

    DEFAULT_CSS = """
    NoteView > Horizontal { height: 1; display: none; }
    NoteView.-searching > Horizontal { display: block; }
    NoteView Input { width: 1fr; }
    NoteView #found { width: auto; padding-left: 1; color: $muted; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "Search this note", show=False),
        Binding("down", "step(1)", "Next", tooltip="In a search: the next match (Enter too)"),
        Binding("up", "step(-1)", "Previous", tooltip="In a search: the previous match"),
        Binding("escape", "close_search", "Close", tooltip="Close the search"),
    ]

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.body = NoteText()
        self._field = Field(placeholder="Search this note")
        self._field.can_focus = False
        self._found = Static(id="found")
        self._shown: tuple[Text, int] | None = None
        self._marks = _UNMARKED
        self._start = 0

    def compose(self) -> ComposeResult:
        yield self.body
        yield Horizontal(self._field, self._found)

    def show(self, text: Text | str, marks: Marks = _UNMARKED, *, identity: int = 0) -> None:
        """Open at the evidence. The same again moves nothing."""
        text = Text.of(text) if isinstance(text, str) else text
        if self._shown != (text, identity):
            self.action_close_search()
            self.body.show(text, marks)
        elif self._marks != marks:
            self.body.mark(text, marks)
        self._shown, self._marks = (text, identity), marks

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("step", "close_search") or self.has_class("-searching")

    def action_search(self) -> None:
        self.add_class("-searching")
        self._start = self.body.top
        self._field.can_focus = True
        self.screen.set_focus(self._field)
        self._find()

    def action_close_search(self) -> None:
        if self.has_class("-searching"):
            self.screen.set_focus(self.body)
            self._field.can_focus = False
            self.remove_class("-searching")
            self.body.find("")

    def action_read_on(self) -> None:
        body = self.body
        body.set_top(0 if body.is_vertical_scroll_end else body.scroll_offset.y + body.page)

    def action_step(self, by: int) -> None:
        self.body.step(by)
        total = len(self.body.matches)
        none = "not found" if self._field.value.strip() else ""
        self._found.update(f"{self.body.current + 1:,} of {total:,} ↑↓" if total else none)

    @on(Input.Changed)
    def _changed(self, event: Input.Changed) -> None:
        event.stop()
        self._find()

    @on(Input.Submitted)
    def _submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.action_step(1)

    def _find(self) -> None:
        self.body.find(self._field.value, self._start)
        self.action_step(0)
