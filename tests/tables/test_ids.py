import pytest

from tests.store.helpers import bytes_of
from tests.tables.redcap_rules import rows_of

START = "init --question Fall? --label yes --label no"


@pytest.fixture
def patients(run, write, opened):
    def adding(*ids, options="", name="notes"):
        rows = (f"{name}{n},{id},Note {n}." for n, id in enumerate(ids))
        said = run(f"add-notes {write(f'{name}.csv', 'id,patient_id,text', *rows)} {options}")
        with opened() as project:
            return [project.note(f"{name}{n}").patient for n in range(len(ids))], said

    run(START)
    return adding


def state(opened, id="a"):
    with opened() as project:
        return project.note(id).patient, project.note(id).date


def test_one_patient_has_one_spelling_in_every_file(patients, run):
    found, said = patients("7", "007", "7.0", "p1", "P1", "70", "aB3x", "Ab3X")
    assert found == ["007", "007", "007", "P1", "P1", "70", "aB3x", "Ab3X"]
    assert "7 as 007" in said
    assert patients("7", "p1", name="later")[0] == ["007", "P1"]
    run("export o.csv")
    assert {row["patient_id"] for row in rows_of("o.csv")[:3]} == {"007"}


def test_a_placeholder_merges_no_strangers(patients):
    found, said = patients("-", "0", "000", "?", "N/A", "unknown", "999999", "1.23E+11", "10")
    assert found == [""] * 8 + ["10"]
    assert "Left 8 rows with no patient" in said
    assert patients("9998", "9999", name="counted")[0] == ["9998", "9999"]


def test_ids_can_be_taken_as_written(patients):
    assert patients("0", "7", "007", options="--exact-patients")[0] == ["0", "7", "007"]
    assert patients("007", "0", name="later")[0] == ["007", "0"]


def test_a_corrected_patient_and_date_are_taken_and_can_be_taken_back(run, write, opened):
    header = "id,patient_id,date,text"
    write("old.csv", header, "a,zzwrong,2025-01-01,Fell.", "b,zzwrong,2025-01-02,Well.")
    write("new.csv", header, "a,P2,2025-02-01,Fell.", "b,,,Well.")
    assert "(1 corrected)" in run(f"{START}; add-notes old.csv; add-notes new.csv")
    assert (state(opened), state(opened, "b")[0]) == (("P2", "2025-02-01"), "zzwrong")
    run("export o.csv")
    assert rows_of("o.csv")[0]["patient_id"] == "P2"
    assert "a later import corrected" in run("add-notes old.csv")
    assert state(opened) == ("P2", "2025-02-01")
    run("undo-import")
    assert state(opened) == ("zzwrong", "2025-01-01")
    run("add-notes new.csv")
    with opened() as project:
        project.erase(group="zzwrong")
        assert "zzwrong" not in f"{bytes_of(project.path)}"


def test_a_guessed_column_does_not_replace_a_chosen_one(run, write, opened):
    write("n.csv", "id,mrn,subject,text", "a,9001,S1,Fell.")
    run(f"{START}; add-notes n.csv --group-column subject; add-notes n.csv")
    assert state(opened)[0] == "S1"
    run("add-notes n.csv --group-column mrn")
    assert state(opened)[0] == "9001"


def test_another_files_row_numbers_correct_nobody(run, write, opened):
    write("one.csv", "id,patient,text", "a,P1,Normal.", "b,P2,Fell.", "c,P3,Sore.")
    write("two.csv", "id,patient,text", "a,P7,Normal.", "b,P8,Well.", "c,P9,Home.")
    run(f"{START}; add-notes one.csv; add-notes two.csv")
    assert state(opened)[0] == "P1"


def test_two_rows_that_disagree_on_a_notes_patient(run, write):
    write("n.csv", "id,patient,text", "a,P1,Fell.", "a,P2,Fell.")
    assert "line 3: an earlier row gives this note another" in run(f"{START}; add-notes n.csv")


def test_reviews_find_ids_that_a_spreadsheet_has_changed(case, run, write):
    case("ids-with-point")
    assert "2 added" in run(f"{START}; add-notes notes.csv; add-reviews reviews.csv")
    write("more.csv", "id,text", "0042,One.", "05,Two.", "005,Three.")
    write("reviews.csv", "id,label", "42,yes", "5,no", "1.23E+11,no", "77,no")
    said = run("add-notes more.csv; add-reviews reviews.csv")
    for words in ("1 added", "3: several notes", "4: a spreadsheet has rounded", "5: no note has"):
        assert words in said


def test_an_accession_number_is_an_id_and_none_is_named(run, write):
    write("n.csv", "Accession No,Report", "S21-1,Benign.")
    write("r.csv", "Accession No,label", "S21-1,no")
    write("bare.csv", "Report", "Malignant.")
    assert "id 'Accession No'" in run(f"{START}; add-notes n.csv")
    assert "No column holds the notes' ids" in run("add-notes bare.csv")
    said = run("undo-import; undo-import; add-notes n.csv --id-column ''; add-notes n.csv")
    assert "1 duplicates" in said
    assert "1 added" in run("add-reviews r.csv")


def test_a_huge_other_cell_refuses_its_row(run, write):
    write("n.csv", "id,text,scan", f"a,Fell.,{'x' * 1_000_001}", "b,Well.,")
    assert "'scan' has over 1,000,000 characters" in run(f"{START}; add-notes n.csv")
