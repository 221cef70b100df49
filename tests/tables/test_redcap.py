import pytest

from tests.tables.redcap_rules import objections, rows_of

START = "init --codebook dictionary.csv"
REVIEWED = f"{START}; add-notes notes.csv; add-reviews reviews.csv"
WEEKS = ("week_1_arm_1", "week_2_arm_1")
HEADER = (
    "field_name,form_name,field_type,field_label,select_choices_or_calculations,"
    "text_validation_type_or_show_slider_number"
)
RECORD, FALL = "record_id,intake,text,Record,,", "fall,review,yesno,Did the patient fall?,,"


def written(records="12", **project):
    assert objections("o.csv", "dictionary.csv", set(records), **project) == []
    return [",".join(row.values()) for row in rows_of("o.csv")]


def test_the_rules_catch_what_redcap_would(case, write, tmp_path):
    case("redcap-record-is-note-id")
    header = "record_id,redcap_repeat_instrument,redcap_repeat_instance,fall"
    path = write("o.csv", header, "1/week_1_arm_1,notes,1,yes")
    assert objections(path, tmp_path / "dictionary.csv", {"1"}, WEEKS, ["notes"]) == [
        "1/week_1_arm_1 would be a new record",
        "'' is no event",
        "fall refuses yes",
        "fall is on a row of 'notes'",
    ]


def test_each_note_goes_to_its_record_and_event(case, run):
    case("redcap-record-is-note-id")
    run(f"{REVIEWED}; export o.csv --redcap")
    assert written(events=WEEKS) == ["1,week_1_arm_1,1", "1,week_2_arm_1,0", "2,week_1_arm_1,0"]
    assert "--event" in run("export p.csv --redcap --by patient", fails=True)
    assert "unique name" in run("export p.csv --redcap --by patient --event Week", fails=True)
    run("export o.csv --force --redcap --by patient --event week_2_arm_1")
    assert written(events=WEEKS) == ["1,week_2_arm_1,1", "2,week_2_arm_1,0"]


@pytest.mark.parametrize("by", ["note", "patient"])
def test_the_record_is_written_and_not_the_mrn(case, run, by):
    case("redcap-patient-is-mrn")
    run(f"{REVIEWED}; export o.csv --redcap --by {by}")
    assert written() == ["1,1", "2,0"]


@pytest.mark.parametrize("by", ["note", "patient"])
@pytest.mark.parametrize("ids", ["note_id,mrn", "x,y"])
def test_a_missing_record_is_refused_until_the_notes_come_with_it(case, run, write, ids, by):
    case("redcap-patient-is-mrn")
    write("notes.csv", f"{ids},note_text", "n1,900017,Fell.")
    write("reviews.csv", "id,review_fall", f"{'n1' if 'mrn' in ids else 'notes:1'},yes")
    assert "new record" in run(f"{REVIEWED}; export o.csv --redcap --by {by}", fails=True)
    write("notes.csv", f"{ids},record_id,note_text", "n1,900017,2,Fell.")
    run(f"add-notes notes.csv --id-column '{'note_id' * ('mrn' in ids)}'")
    run(f"export o.csv --redcap --by {by}")
    assert written() == ["2,1"]


def test_a_patient_with_two_records_is_refused(case, run, write):
    case("redcap-patient-is-mrn")
    write("notes.csv", "note_id,record_id,mrn,note_text", "n1,1,9001,Fell.", "n2,2,9001,Well.")
    assert "records 1 and 2" in run(f"{REVIEWED}; export o.csv --redcap --by patient", fails=True)


def test_a_patients_id_stands_in_with_a_notice(case, run):
    case("redcap-yes-no-unknown")
    assert "the patients' ids" in run(f"{REVIEWED}; export o.csv --redcap --by patient")
    assert written() == ["1,1"]


def test_an_answer_stands_only_on_a_row_of_its_own_form(case, run):
    case("redcap-other-instrument")
    assert "--by patient" in run(f"{REVIEWED}; export o.csv --redcap", fails=True)
    run("export o.csv --redcap --by patient")
    assert written(repeating=["notes"]) == ["1,1"]
    run("export o.csv --force --redcap --by patient --instance 1")
    assert written(repeating=["notes", "review"]) == ["1,review,1,1"]


def test_a_repeating_form_and_another_are_exported_in_turn(case, run, write):
    case("redcap-ids-change")
    write("dictionary.csv", HEADER, RECORD, FALL, "pain,notes,yesno,Is there pain?,,")
    header = "record_id,redcap_repeat_instrument,redcap_repeat_instance,fall,pain"
    write("reviews.csv", header, "1,notes,1,1,0", "1,notes,2,0,1")
    run(f"{START}; add-notes march.csv; add-notes april.csv; add-reviews reviews.csv")
    assert "instance" in run("export o.csv --redcap --by patient", fails=True)
    run("export o.csv --redcap --form notes")
    assert written(repeating=["notes"]) == ["1,notes,1,0", "1,notes,2,1"]
    run("export o.csv --force --redcap --form review --by patient")
    assert written(repeating=["notes"]) == ["1,1"]


@pytest.mark.parametrize("asking", ["--with-predictions", "--status predicted --status reviewed"])
def test_predictions_are_written_only_when_asked(run, write, asking):
    write("dictionary.csv", HEADER, RECORD, FALL)
    write("notes.csv", "record_id,text", "1,Fell.", "2,No fall.")
    write("reviews.csv", "id,review_fall", "1,yes")
    run(f"{REVIEWED}; task --terms fall|fell; predict --no-model")
    assert "only answers that a person confirmed" in run("export o.csv --redcap")
    assert written() == ["1,1"]
    assert "unconfirmed" in run(f"export o.csv --force --redcap {asking}")
    assert written() == ["1,1", "2,0"]


def test_values_and_codes_are_written_as_their_fields_take_them(run, write):
    fields = {"nodes": "integer", "size": "number_1dp", "excess": "number_2dp_comma_decimal"}
    fields["onset"] = "date_dmy"
    rows = (f"{name},review,text,What is the {name}?,,{rule}" for name, rule in fields.items())
    write("dictionary.csv", HEADER, RECORD, *rows, 'side,review,radio,Side?,"1, L | -99, Both",')
    write("notes.csv", "record_id,text", "1,One.", "2,Two.")
    header = "id,nodes,size,excess,onset,side"
    write("reviews.csv", header, "1,14,3,-2.5,4 Mar 2021,Both", "2,not stated,3.55,0,2021-03,L")
    assert "1 answer to onset blank" in run(f"{REVIEWED}; export o.csv --redcap")
    assert written() == ["1,14,3.0,-2,50,2021-03-04,-99", "2,,3.6,0,00,,1"]


def test_checkbox_columns_are_answers(case, run, examples):
    case("redcap-checkbox-columns")
    assert "10 answers added" in run(f"{START}; add-examples examples.csv")
    assert [*examples().values()][1:3] == [{"1": "yes", "2": "no"}, {"1": "no", "2": "yes"}]


def test_boxes_that_nobody_filled_in_are_no_answers(case, run, write, examples):
    case("redcap-checkbox-columns")
    header = "record_id,note_text,fall,sym___1,sym___2,sym___unk,review_complete"
    write("examples.csv", header, "1,A.,,0,0,0,0", "2,B.,1,0,0,1,2", "3,C.,1,0,0,0,0")
    run(f"{START}; add-examples examples.csv")
    assert examples()["sym_cough"] == {"3": "no"}


def test_an_export_of_labels_is_read_by_its_questions(case, run, write, examples):
    case("redcap-checkbox-columns")
    header = "Record ID,Note,Did the patient fall?,Symptoms (choice=Cough),Symptoms (choice=Rash)"
    write("examples.csv", header, "1,Fell.,Yes,Unchecked,Checked")
    run(f"{START}; add-examples examples.csv")
    assert [*examples().values()][:3] == [{"1": "yes"}, {"1": "no"}, {"1": "yes"}]


def test_codes_are_told_from_labels_or_asked_about(case, run, write, examples):
    case("redcap-codes-as-labels")
    run(f"{START}; add-examples examples.csv")
    assert examples()["grade"] == {"1": "0", "2": "1", "3": "2"}
    write("labels.csv", "record_id,note_text,grade,fall", "4,Four.,2,No")
    write("either.csv", "record_id,note_text,grade", "5,Five.,2")
    assert "--redcap-values" in run("add-examples labels.csv; add-examples either.csv", fails=True)
    run("add-examples either.csv --redcap-values codes")
    assert [*examples()["grade"].values()][3:] == ["2", "1"]


def test_the_apps_own_columns_hold_labels(case, run, write):
    case("redcap-codes-as-labels")
    write("reviews.csv", "id,review_grade", "1,2")
    run(f"{START}; add-notes examples.csv; add-reviews reviews.csv; export o.csv --redcap")
    assert written() == ["1,3,"]


def test_missing_data_codes_are_no_answers(case, run, write, examples):
    case("redcap-missing-code")
    assert "2 cells as no answer" in run(f"{START}; add-examples examples.csv")
    write("more.csv", "record_id,note_text,fall,pain", "3,Sore.,-999,1")
    assert "--missing" in run("add-examples more.csv", fails=True)
    run("add-examples more.csv --missing -999")
    assert examples() == {"fall": {"1": "yes"}, "pain": {"2": "no", "3": "yes"}}


@pytest.mark.parametrize("record", ["record_id", "study_id"])
@pytest.mark.parametrize("order", [("march", "april"), ("april", "march")])
def test_a_later_export_repeats_no_note(case, run, opened, tmp_path, record, order):
    case("redcap-ids-change")
    for path in tmp_path.glob("*.csv"):
        path.write_text(path.read_text().replace("record_id", record))
    assert "2 duplicates" in run("{}; add-notes {}.csv; add-notes {}.csv".format(START, *order))
    with opened() as project:
        assert [len(own) for _, own in project.store.notes.by_patient()] == [2, 1]


def test_a_later_export_of_new_instances_alone_adds_them(case, run, write, opened):
    case("redcap-ids-change")
    header = "record_id,redcap_repeat_instrument,redcap_repeat_instance,note_text"
    write("may.csv", header, "1,notes,2,Walking well.", "2,notes,1,Edited since.")
    said = run(f"{START}; add-notes march.csv; add-notes may.csv")
    assert "1 added" in said and "line 3: this row of REDCap's is in the project already" in said
    with opened() as project:
        assert project.note("1/notes/2").patient == "1"


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_a_later_export_repeats_no_example(case, run, write, examples, order):
    case("redcap-ids-change")
    header = "record_id,redcap_repeat_instrument,redcap_repeat_instance,note_text,fall"
    rows = ("1,notes,1,Fell.,1", "1,notes,2,Well.,0")
    run(START)
    for size in order:
        run(f"add-examples {write('e.csv', header, *rows[:size])}")
    assert sorted(examples()["fall"].values()) == ["no", "yes"]


def test_a_field_with_decimal_commas_has_no_thousands(run, write, examples):
    field = "size,review,text,How large?,,number_3dp_comma_decimal"
    write("dictionary.csv", HEADER, RECORD, field)
    write("e.csv", "record_id,text,size", '1,One.,"1,200"')
    run(f"{START}; add-examples e.csv")
    assert examples()["size"] == {"1": "1.2"}
