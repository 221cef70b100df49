"""The names that people give their columns."""

import re
from collections.abc import Iterable

from robust_icl_tui.task import fold


def name_key(name: str) -> str:
    """The form in which `Note text`, `note_text`, `note-text` and `NoteText` are one name."""
    folded = fold(name)
    return re.sub(r"\W+", "", folded) or folded


def _ranks(*ranks: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(map(name_key, rank.split())) for rank in ranks)


# For each role, the names from the best to the worst. Those in one string are equally good.
USUAL = {
    "text": _ranks(
        "text",
        "note_text clinical_note clinical_notes clinical_text report_text message_text free_text",
        "note notes message report narrative abstract sentence document transcription body content",
        "question",
    ),
    "label": _ranks(
        "label",
        "labels gold_label true_label label_text",
        "diagnosis category class classification answer",
    ),
    "id": _ranks(
        "id",
        "note_id example_id message_id report_id document_id doc_id",
        "record_id row_id case_id question_id identifier",
    ),
    "source": _ranks("source", "site hospital clinic facility institution partition"),
    "choices": _ranks("choices", "options"),
    "group": _ranks(
        "group",
        "patient_id patient_code patient_number subject_id",
        "mrn medical_record_number",
        "patient",
    ),
}
TEXT_PAIRS = (("premise", "hypothesis"), ("sentence1", "sentence2"))
REVIEW_LABEL = name_key("review_label")
KNOWN = frozenset({REVIEW_LABEL}).union(
    *TEXT_PAIRS, *(rank for ranks in USUAL.values() for rank in ranks)
)


def looks_like_name(cell: str) -> bool:
    """Whether a cell is more like a column's name than like a note."""
    is_short = len(cell) <= 40 and len(cell.split()) <= 4
    return is_short and cell.isprintable() and not cell.endswith(".") and not cell.isdigit()


def list_columns(columns: Iterable[str]) -> str:
    """A sentence that lists a file's columns, leaving out any that may really be a note."""
    names = list(columns)
    shown = [repr(name) for name in names if looks_like_name(name)]
    if len(shown) == len(names):
        return f"Its columns are {', '.join(shown)}."
    if any(name_key(name) in KNOWN for name in names):
        return f"Its columns include {', '.join(shown)}."
    return "Its first row does not look like column names; add a header row if it has none."
