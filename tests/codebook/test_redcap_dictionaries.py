import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook import named_task
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.codebook_file import read_codebook
from tests import fakes

COLUMNS = {
    "name": "field_name",
    "form": "form_name",
    "section": "section_header",
    "kind": "field_type",
    "label": "field_label",
    "choices": "select_choices_or_calculations",
    "note": "field_note",
    "validation": "text_validation_type_or_show_slider_number",
    "min": "text_validation_min",
    "max": "text_validation_max",
    "identifier": "identifier",
    "logic": "branching_logic",
    "matrix": "matrix_group_name",
    "annotation": "field_annotation",
}


def field(name, kind="radio", choices="", **cells):
    return {"name": name, "form": "review", "kind": kind, "label": name, "choices": choices} | cells


@pytest.fixture
def dictionary(tmp_path):
    def write(*fields):
        record = field("record_id", "text", form="intake", validation="integer")
        rows = [[one.get(key, "") for key in COLUMNS] for one in (record, *fields)]
        return fakes.write_csv(tmp_path / "dictionary.csv", tuple(COLUMNS.values()), rows)

    return write


@pytest.fixture
def read(dictionary):
    def reading(*fields):
        tasks = read_codebook(dictionary(*fields)).tasks
        named_task.check(tasks)
        return {one.name: one for one in tasks}

    return reading


@pytest.mark.parametrize(
    ("choices", "labels"),
    [
        ("1, <LLN and >8 g/dL | 2, 8 g/dL or less", ("<LLN and >8 g/dL", "8 g/dL or less")),
        ("1, <a week, or >a year | 2, &lt;5", ("<a week, or >a year", "<5")),
        ('1, <span style="color: red">High</span> | 2, <b>L</b>ow<br>ish', ("High", "Low ish")),
        ("1, 10<sup>9</sup> | 2, CO<sub>2</sub>", ("10^9", "CO2")),
        ("1, Small\n2, Large,\nor huge", ("Small", "Large, or huge")),
        ("1, Other | 2, other", ("Other (1)", "other (2)")),
        ("1, | 2, Top", ("1", "Top")),
    ],
)
def test_a_label_is_read_whole(read, choices, labels):
    assert read(field("a", choices=choices))["a"].task.names == labels


def test_a_code_is_no_alias_where_it_could_be_a_label(read):
    grade = read(field("grade", choices="1, 0 | 2, 1 | 3, 2"))["grade"]
    assert [grade.task.find(one) for one in "0123"] == [0, 1, 2, None]
    assert grade.rules.redcap.codes == (("0", "1"), ("1", "2"), ("2", "3"))


def test_a_question_includes_the_header_of_its_matrix_or_section(read):
    yes_no = "1, Yes | 0, No"
    tasks = read(
        field("a", choices=yes_no, label="Fever", section="Present on admission?", matrix="adm"),
        field("b", choices=yes_no, label="Cough", matrix="adm"),
        field("c", choices=yes_no, label="Fever", section="Present at discharge?", matrix="dis"),
        field("d", "yesno", label="Any rash?"),
        field("e", "yesno", label="Is there pain?", section="Left leg"),
        field("f", "yesno", label="Is there pain?", section="Right leg"),
    )
    assert [one.task.question for one in tasks.values()] == [
        "Present on admission? Fever",
        "Present on admission? Cough",
        "Present at discharge? Fever",
        "Any rash?",
        "Left leg: Is there pain?",
        "Right leg: Is there pain?",
    ]


def test_names_that_would_clash_are_told_apart_and_keep_their_columns(read):
    tasks = read(
        field("smoking_status", choices="1, Current | 2, Former"),
        *(field(name, "yesno") for name in ("smoking", "status", "a1", "a_1", "sym_cough")),
        field("rec", "checkbox", "1, ER+ | 2, ER-"),
        field("sym", "checkbox", "1, Cough | 2, + | 3, ±"),
        field("comment", "checkbox", "1, Long"),
        field("packs", "yesno", logic="[smoking_status] = '1'"),
    )
    columns = {name: one.rules.redcap.column for name, one in tasks.items()}
    assert len(set(columns.values())) == 13
    assert columns.items() >= {("smoking", "smoking"), ("smoking_status_2", "smoking_status")}
    assert columns.items() >= {("rec_er_1", "rec___1"), ("rec_er_2", "rec___2")}
    assert str(tasks["packs"].rules.only_if) == "smoking_status_2 = Current"


def test_validated_text_fields_are_numbers_and_dates(dictionary):
    found = read_codebook(
        dictionary(
            field("nodes", "text", validation="integer", min="0", max="99", note="Count them all"),
            field("size", "text", label="Size (mm)", validation="number_1dp"),
            field("weight", "text", validation="number", note="in kg"),
            field("onset", "text", validation="date_dmy", min="2020-01-01", max="today"),
            field("mrn", "text", validation="integer", identifier="y"),
            field("seen", "text", validation="datetime_ymd"),
            field("due", "text", validation="date_ymd", annotation="@CALCDATE([onset], 7, 'd')"),
        )
    )
    assert [(t.type, t.unit, t.min, t.max) for t in (one.task for one in found.tasks)] == [
        ("number", "", "0", "99"),
        ("number", "mm", "", ""),
        ("number", "kg", "", ""),
        ("date", "", "2020-01-01", ""),
    ]
    onset = found.tasks[-1].rules.redcap
    assert (onset.validation, onset.form, onset.record_form) == ("date_dmy", "review", "intake")
    assert "record_id (text), mrn (text), seen (text), due (text)" in found.left_out[0]
    assert "onset has no max" in found.left_out[1]


@pytest.mark.parametrize(
    ("logic", "condition"),
    [
        ("[g] <> '1' and [g] <> \"3\"", "g = B"),
        ("([g]=1 or [g]=2) AND [g] != 2", "g = A"),
        ("[g] = '3' or [g] = '1' and [g] = '2'", "g = C"),
        ("[g] >= 2", "g = B|C"),
        ("[g] <> ''", "g = A|B|C"),
        ("[box(4.A)] <> '1'", "box_other = no"),
        ("[age] >= 18 and [age] < '65'", "age >= 18 and age < 65"),
        ("[age] <> ''", "age = stated"),
        ("[age] < 18 or [age] > 65", "None"),
        ("[g] = '1' and [age] > 5", "None"),
        ("[week_1][g] = '1'", "None"),
        ("([g] = '1'", "None"),
        ("(" * 900 + "[g] = '1'" + ")" * 900, "None"),
        ("[x] = '1'", "None"),
    ],
    ids=range(14),
)
def test_branching_logic_on_one_field_is_a_condition(dictionary, logic, condition):
    found = read_codebook(
        dictionary(
            field("g", choices="1, A | 2, B | 3, C"),
            field("box", "checkbox", "4.A, Other"),
            field("age", "text", validation="integer"),
            field("x", "yesno", logic=logic),
        )
    )
    named_task.check(found.tasks)
    assert str(found.tasks[-1].rules.only_if) == condition
    assert found.left_out[-1].startswith("x is asked of every note") == (condition == "None")


def test_a_form_is_chosen_from_a_large_dictionary(dictionary, run):
    many = (field(f"q{n}", "yesno", form="survey") for n in range(500))
    path = dictionary(*many, field("fall", "yesno", label="Did the patient fall?"))
    assert "--form: survey (500), review (1)" in run(f"init --codebook {path}", 1).stderr
    assert "The forms are: intake" in run(f"init --codebook {path} --form revew", 1).stderr
    assert "with 1 task" in run(f"init --codebook {path} --form Review").stdout


@pytest.fixture
def reviewed(dictionary, tmp_path):
    """n0 is Mild and has a cough, and n1 is Severe and has a rash."""
    book = dictionary(
        field("grade", choices="1, Mild | 2, Severe"),
        field("sym", "checkbox", "1, Cough | 2, Rash"),
    )
    with Project.create(tmp_path / "p.db", codebook=book) as project:
        project.add_notes(fakes.notes_file(tmp_path, 2))
        for name, note, label in (
            ("grade", "n0", "1"),
            ("grade", "n1", "2"),
            ("sym_rash", "n1", "y"),
        ):
            project.of_task(name).review(note, label)
        yield project


def grades(project):
    grade = project.of_task("grade")
    return [grade.task.names[grade.note(note).review_label] for note in ("n0", "n1")]


@pytest.mark.parametrize(
    "choices",
    ["1, Mild | 2, Moderate | 3, Severe", "1, Severe | 2, Mild", "0, None | 2, Mild | 1, Severe"],
)
def test_recoded_choices_keep_the_meaning_of_old_reviews(reviewed, dictionary, choices):
    reviewed.change_codebook(dictionary(field("grade", choices=choices)))
    task = reviewed.of_task("grade").task
    coded = [one.strip().split(", ") for one in choices.split("|")]
    assert grades(reviewed) == ["Mild", "Severe"]
    assert [task.names[at] for at in task.listed] == [label for _, label in coded]
    assert all(task.names[task.find(code)] == label for code, label in coded)


def test_a_code_with_new_words_keeps_its_reviews_only_as_a_rewording(reviewed, dictionary):
    shifted = dictionary(field("grade", choices="1, Mild | 2, Moderate | 3, Grave"))
    with pytest.raises(InputError, match="lacks the label 'Severe'"):
        reviewed.change_codebook(shifted, reword=True)
    reworded = dictionary(field("grade", choices="1, Mild | 2, Grave"))
    with pytest.raises(InputError, match="meant 'Severe', the label of 1 review, and now means"):
        reviewed.change_codebook(reworded)
    assert grades(reviewed) == ["Mild", "Severe"]
    reviewed.change_codebook(reworded, reword=True)
    assert grades(reviewed) == ["Mild", "Grave"]


def test_a_box_keeps_its_answers_and_its_name_when_its_code_changes(reviewed, dictionary):
    reviewed.of_task("sym_rash").edit_task(rename="rash", terms="eczema", only_if="grade = Severe")
    reviewed.change_codebook(dictionary(field("sym", "checkbox", "1, Fever | 3, Rash")))
    tasks = {one.name: one for one in reviewed.codebook}
    columns = {name: one.rules.redcap and one.rules.redcap.column for name, one in tasks.items()}
    assert columns == {
        "grade": "grade",
        "sym_cough": None,
        "rash": "sym___3",
        "sym_fever": "sym___1",
    }
    assert (tasks["rash"].task.all_terms, tasks["rash"].rules.only_if.task) == (
        ("eczema",),
        "grade",
    )
    assert reviewed.of_task("rash").note("n1").review_label == 0
