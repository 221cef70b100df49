"""The names that people give their columns."""

import re
from collections.abc import Iterable

from robust_icl_tui.codebook.task import name_key as name_key


def _ranks(*ranks: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(map(name_key, rank.split())) for rank in ranks)


# A rank each, since a warehouse's table often has several and any of them will do.
_LATER_PATIENT_NAMES = (
    "person_id pat_id pat_mrn_id pat_mrn patient_mrn patient_no patient_num patient_nbr "
    "patient_key patient_durable_key patient_identifier patient_reference subject_reference "
    "participant_id nhs_number hospital_number empi"
)
_LATER_ID_NAMES = (
    "note_number note_no report_number report_no document_number accession_number accession_no "
    "accession_num accession_nbr accession_id accession acc_no specimen_id specimen_number "
    "specimen_no lab_number lab_no case_number case_no"
)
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
        *_LATER_ID_NAMES.split(),
    ),
    "source": _ranks("source", "site hospital clinic facility institution partition"),
    "choices": _ranks("choices", "options"),
    "group": _ranks(
        "group",
        "patient_id patient_code patient_number subject_id",
        "mrn medical_record_number",
        "patient",
        *_LATER_PATIENT_NAMES.split(),
    ),
}
NOTE_IDS = USUAL["id"][1]
"""Ids that are a note's beyond doubt, where `id` and `record_id` may be a patient's."""
_NOTE_NUMBER = re.compile("note|report|document|acc(ession|no)|specimen|lab(no|number)")
_HOSPITAL_NUMBER = re.compile("mrn|medicalrecord|nhs|hospital|empi|^patid$|durablekey|reference$")
TEXT_PAIRS = (("premise", "hypothesis"), ("sentence1", "sentence2"))
REVIEW_LABEL = name_key("review_label")
KNOWN = frozenset({REVIEW_LABEL}).union(
    *TEXT_PAIRS, *(rank for ranks in USUAL.values() for rank in ranks)
)


def usual_columns(columns: Iterable[str], role: str) -> list[str]:
    """The columns with the best usual name for a role. Several are equally good."""
    keys = {column: name_key(column) for column in columns}
    matches = ([column for column, key in keys.items() if key in rank] for rank in USUAL[role])
    return next(filter(None, matches), [])


def is_note_id(column: str) -> bool:
    """Whether it names notes beyond doubt, and so no patients."""
    return name_key(column) in NOTE_IDS or bool(_NOTE_NUMBER.match(name_key(column)))


def is_hospital_number(column: str) -> bool:
    """Whether it names patients as a hospital does, and so not as a study does."""
    return bool(_HOSPITAL_NUMBER.search(name_key(column)))


def named(columns: Iterable[str], names: str) -> list[str]:
    """The columns that have one of these names, in the order of the names."""
    found = {name_key(column): column for column in reversed(list(columns))}
    return [found[key] for key in map(name_key, names.split()) if key in found]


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
