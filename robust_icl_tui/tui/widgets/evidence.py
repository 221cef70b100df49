"""`EvidencePage`: a note with its deciding sentences marked."""

from typing import ClassVar

from textual.binding import BindingType

from robust_icl_tui.tui.widgets.note_card import EVIDENCE_KEYS, NotePage
from robust_icl_tui.tui.widgets.note_card import marks_of as marks_of


class EvidencePage(NotePage):
    BINDINGS: ClassVar[list[BindingType]] = EVIDENCE_KEYS
