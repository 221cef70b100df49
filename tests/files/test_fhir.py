import base64
import json
from pathlib import Path

import pytest

from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.records import read_records

CASES = Path(__file__).parent / "cases"


def attachment(text, kind="text/plain"):
    return {"contentType": kind, "data": base64.b64encode(text.encode()).decode()}


def document(id, *attachments, **more):
    content = [{"attachment": one} for one in attachments or [attachment(f"Note {id}.")]]
    about = {"id": id, "status": "current", "subject": {"reference": "Patient/p"}}
    return {"resourceType": "DocumentReference", "content": content, **about, **more}


def report(id, text, **more):
    forms = {"resourceType": "DiagnosticReport", "presentedForm": [attachment(text)], "content": []}
    return document(id, **forms | more)


def bundle(*resources, links=(), **more):
    entries = [one if "resourceType" not in one else {"resource": one} for one in resources]
    link = [{"relation": relation} for relation in links]
    return {"resourceType": "Bundle", "entry": entries, "link": link, **more}


def summary(path):
    found = read_records(path, "notes", Columns())
    notes = {r.id: (r.group, r.date, r.text.body) for r in found.records}
    return notes, " ".join([*(one.reason for one in found.refused), *found.remarks])


@pytest.fixture
def read(saved):
    return lambda *resources: summary(saved("\n".join(map(json.dumps, resources)), "a.ndjson"))


@pytest.mark.parametrize(
    ("case", "notes", "said"),
    [
        ("contained-patient", {"a": ("111", "", "Fell."), "b": ("222", "", "Steady.")}, ""),
        (
            "date-of-indexing",
            {
                "old": ("p1", "2012-01-05", "Smokes daily."),
                "new": ("p1", "2024-03-01", "Quit smoking years ago."),
            },
            "",
        ),
        ("fullurl", {"a": ("p1", "", "Fell.")}, ""),
        ("next-page", {"a": ("p1", "", "Fell.")}, "only 1 of 250 results"),
        (
            "parts-of-two-types",
            {"a": ("p1", "", "Report: large effusion.\n\nSigned by Dr Example.")},
            "",
        ),
        ("same-note-twice", {"d1": ("p1", "", "Small effusion.")}, "the same report as d1"),
    ],
)
def test_cases(case, notes, said):
    found, words = summary(next((CASES / f"fhir-{case}").iterdir()))
    assert found == notes and said in words and bool(said) == bool(words)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ({"status": "superseded"}, {}, "superseded"),
        ({"docStatus": "entered-in-error"}, {}, "entered in error"),
        ({"status": "cancelled"}, {}, "cancelled"),
        (
            {},
            {"relatesTo": [{"code": "replaces", "target": {"reference": "DocumentReference/a"}}]},
            "replaced by b",
        ),
        (
            {"masterIdentifier": {"value": "7"}},
            {"relatesTo": [{"code": "replaces", "target": {"identifier": {"value": "7"}}}]},
            "replaced by b",
        ),
        ({"id": "b", "meta": {"versionId": "9"}}, {"meta": {"versionId": "10"}}, "later version"),
    ],
)
def test_a_withdrawn_note_is_refused(read, old, new, reason):
    notes, said = read(document("b", **new), document("a") | old)
    assert notes == {"b": ("p", "", "Note b.")} and reason in said


def test_an_addendum_stands_beside_its_note_and_a_deletion_ends_one(read):
    appends = [{"code": "appends", "target": {"reference": "DocumentReference/a"}}]
    deletion = {"request": {"method": "DELETE", "url": "DocumentReference/c/_history/2"}}
    notes, said = read(
        bundle(document("a"), document("b", relatesTo=appends), deletion, document("c"))
    )
    assert [*notes] == ["a", "b"] and said == "the document has been deleted"


def test_the_notes_of_one_stay_keep_their_own_times(read):
    stay = {
        "resourceType": "Encounter",
        "id": "e",
        "period": {"start": "2020-01-01", "end": "2020-01-09"},
    }
    context = {"encounter": [{"reference": "Encounter/e"}]}
    notes, _ = read(
        stay,
        document("a", context=context, date="2020-01-05T14:05:00+01:00"),
        document("b", context=context, date="2025-06-01T10:00:00Z"),
    )
    assert [date for _, date, _ in notes.values()] == ["2020-01-05T14:05:00", "2020-01-01"]


def test_patients_are_neither_merged_nor_split(read):
    patient = {"resourceType": "Patient", "id": "p", "identifier": [{"system": "n", "value": "1"}]}
    subjects = [
        {"reference": "urn:uuid:u"},
        {"reference": "https://a.invalid/Patient/p/_history/2"},
        {"reference": "Patient?identifier=n|1"},
        {"identifier": {"system": "east", "value": "2"}},
        {"identifier": {"system": "west", "value": "2"}},
        {"reference": "#unknown"},
    ]
    documents = (document(str(n), subject=one) for n, one in enumerate(subjects))
    notes, _ = read(bundle({"fullUrl": "urn:uuid:u", "resource": patient}, *documents))
    assert [group for group, *_ in notes.values()] == ["p", "p", "p", "east|2", "west|2", ""]


def test_attachments_are_formats_or_parts_and_nothing_is_fetched(read):
    link = {"contentType": "application/pdf", "url": "Binary/elsewhere"}
    notes, said = read(
        document("a", attachment("<p>No <b>fall</b></p>", "text/html"), attachment("No fall.")),
        document("b", attachment("Signed."), link),
        document("c", link),
        document("d", attachment("Part one."), link | {"contentType": "text/plain"}),
        report("e", "Lungs are clear.", conclusion="Normal study."),
    )
    texts = {id: text for id, (*_, text) in notes.items()}
    assert texts == {"a": "No fall.", "b": "Signed.", "e": "Lungs are clear.\n\nNormal study."}
    assert said.count("links are never fetched") == 3 and "the first of them b" in said


def test_one_text_on_two_days_is_two_notes_and_types_may_share_an_id(read):
    notes, said = read(
        document("1", attachment("Normal."), date="2020-01-01"),
        report("1", "Normal.", issued="2021-01-01"),
    )
    assert ([*notes], said) == (["DocumentReference/1", "DiagnosticReport/1"], "")


def test_only_a_search_that_lacks_pages_is_named(read):
    first = bundle(document("a"), links=["next"])
    last = bundle(document("b"), links=["previous"])
    assert read(first, last)[1] == ""
    assert "further pages" in read(first)[1] and "further pages" in read(last)[1]
    assert "2 of 3" in read(first | {"total": 3}, last)[1]
