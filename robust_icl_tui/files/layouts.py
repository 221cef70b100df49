"""The columns that a table's layout shows to have a role, where a name alone would prove little."""

from collections.abc import Sequence

from robust_icl_tui.files.cells import typed, value
from robust_icl_tui.files.names import NOTE_IDS, name_key, named
from robust_icl_tui.files.table import Table

PART_NAMES = (
    "line note_line text_line line_number line_num line_no line_nbr line_id part note_part "
    "text_part part_number part_num part_no part_index chunk chunk_number chunk_num chunk_index "
    "chunk_id segment segment_number segment_num page page_number page_num page_no "
    "line_nr line_seq note_line_number note_part_number chunk_no segment_no"
)
SEQUENCE_NAMES = (
    "seq seq_num seq_no seq_nbr sequence sequence_number sequence_num sequence_nbr text_seq "
    "note_seq blob_seq_num"
)
"""These number a patient's notes as often as a note's parts."""
PARTED_IDS = "note_csn_id order_proc_id order_id event_id accession accession_number accession_no"
"""What warehouses call the note that a part belongs to, beside the usual ids."""
ANNOTATOR_NAMES = (
    "annotator annotator_id annotator_name rater rater_id coder coder_id labeler labeller "
    "labeler_id labeller_id labeled_by labelled_by reviewer reviewer_id abstractor completed_by "
    "worker_id username user user_id"
)
TITLE_NAMES = "title article_title document_title primary_title ti"
ABSTRACT_NAMES = "abstract abstract_note abstract_text notes_abstract ab"

_CONTINUED = "2 02 part2 cont contd continued overflow"
_REDCAP = (
    "redcap_event_name event_name redcap_repeat_instrument repeat_instrument "
    "redcap_repeat_instance repeat_instance"
)


def repeat_columns(columns: Sequence[str]) -> list[str]:
    """REDCap's columns that tell one record's rows apart, by their raw names or their labels."""
    found = named(columns, _REDCAP)
    is_generic = [*map(name_key, found)] == ["eventname"] and not named(columns[:1], "record_id")
    return [] if is_generic else found


def record_column(columns: Sequence[str]) -> str | None:
    """A REDCap project names its record id as it likes, and exports it before these."""
    first = min(map(columns.index, repeat_columns(columns)), default=0)
    return columns[first - 1] if first else None


def part_column(table: Table, free: Sequence[str], id: str | None) -> str | None:
    """The column that numbers the parts of a note, if any note has several."""
    is_note_id = bool(id) and (name_key(id or "") in NOTE_IDS or named([id or ""], PARTED_IDS))
    candidates = named(free, f"{PART_NAMES} {SEQUENCE_NAMES}" if is_note_id else PART_NAMES)
    if not candidates:
        return None
    ids = [value(row, id) for row in table.rows]
    for column in candidates:
        numbers = [value(row, column).removesuffix(".0") for row in table.rows]
        if not _mostly_numbers(numbers):
            continue
        if id and len(set(zip(ids, numbers, strict=True))) > len(set(ids)):
            return column
        restarts = 1 < len(set(numbers)) < len(numbers) and {"1", "2"} <= set(numbers)
        if not id and restarts and not name_key(column).startswith("page"):
            return column
    return None


def annotator_column(
    table: Table, free: Sequence[str], item: Sequence[str], source: str | None
) -> str | None:
    """The column of the people who labelled, if several of them labelled one item."""
    for column in named(free, ANNOTATOR_NAMES):
        keys = [tuple(typed(row, name) for name in (*item, source)) for row in table.rows]
        people = [value(row, column) for row in table.rows]
        answers = {(key, person) for key, person in zip(keys, people, strict=True) if person}
        if len(answers) > len({key for key, _ in answers}):
            return column
    return None


def continuation(table: Table, text: str) -> str | None:
    """A column that takes what did not fit in the text's, as `note_text_2` does."""
    names = " ".join(f"{name_key(text)}_{ending}" for ending in _CONTINUED.split())
    filled = (c for c in named(table.columns, names) if any(value(row, c) for row in table.rows))
    return next(filled, None)


def fills(table: Table, column: str, beside: Sequence[str]) -> bool:
    """Whether a column has a value in every row that has one in any of the others."""
    rows = (row for row in table.rows if any(value(row, name) for name in beside))
    return all(value(row, column) for row in rows)


def _mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(map(str.isdecimal, cells)) > sum(map(bool, cells))
