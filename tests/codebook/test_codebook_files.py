import pytest

from robust_icl_tui.codebook.named_task import Condition
from robust_icl_tui.errors import InputError
from robust_icl_tui.files import codebook_table
from robust_icl_tui.files.codebook_file import read_codebook
from tests import fakes

DICTIONARY = """\
Variable / Field Name,Form Name,Section Header,Field Type,Field Label,\
"Choices, Calculations, OR Slider Labels",Branching Logic (Show field only if...)
record_id,review,,text,Record ID,,
heart,review,,yesno,<b>Heart</b> &amp; vessels?,,
grade,review,,radio,How bad?,"1, Mild | 2, Severe, or worse | -9, Unknown",[heart] = '1'
signs,review,,checkbox,Which signs?,"1, Cough | B, Skin rash",
rest,review,,dropdown,Rest?,"0, No | 1, Yes","[grade] = '1' or [grade] = ""2\"""
cream,review,,yesno,Cream?,,[signs(B)] = '1'
old,review,,truefalse,Frail?,,[age] > 80
age,review,,calc,Age,[a]-[b],
"""


def read(tmp_path, text, name="codebook.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_codebook(tmp_path / name)


def test_a_table_as_excel_saves_it_and_toml_give_the_same_codebook(tmp_path):
    table = read(
        tmp_path,
        "\ufeffName;Question;Labels;Terms;Type;Only if\n"
        "effusion;Effusion?;;effusion | fluid;;\n;;;;;\n"
        "size;How large?;small|large;large: massive|huge;;effusion\n"
        "signs;Which signs?;Cough|Skin rash;cough;Tick all that apply;\n",
    )
    toml = read(
        tmp_path,
        """[[tasks]]\nname = "effusion"\nquestion = "Effusion?"\nterms = ["effusion", "fluid"]
        [[tasks]]\nname = "size"\nquestion = "How large?"\nonly_if = "effusion = yes"
        labels = ["small", { name = "large", terms = ["massive", "huge"] }]
        [[tasks]]\nname = "signs"\nquestion = "Which signs?"\ntick_all = true
        labels = [{ name = "Cough", terms = ["cough"] }, "Skin rash"]""",
        "codebook.toml",
    )
    assert table == toml
    effusion, size, cough, rash = table.tasks
    assert (effusion.task.names, effusion.roll_up) == (("yes", "no"), "any")
    assert effusion.task.labels[0].any_part and effusion.task.find("TRUE") == 0
    assert (size.rules.only_if, size.roll_up) == (Condition("effusion", ("yes",)), "latest")
    assert (rash.name, rash.rules.group, rash.option) == ("signs_skin_rash", "signs", "Skin rash")
    assert cough.task.labels[0].terms == ("cough",)


def test_terms_with_no_label_say_where_to_look(tmp_path):
    rows = "name,question,labels,terms\nside,Side?,left|right,lobe|Site:|right: dextro\n"
    [side] = read(tmp_path, rows).tasks
    assert side.task.terms == ("lobe", "Site:")
    assert [label.terms for label in side.task.labels] == [(), ("dextro",)]


def test_numbers_and_dates_are_the_same_in_a_table_in_toml_and_written_back(tmp_path):
    table = read(
        tmp_path,
        "name,question,type,unit,min,max,tolerance,terms,check,roll_up\n"
        "size,Size?,Number,mm,0,250.5,5%,size|greatest,size > 0; size != 7,highest\n"
        "onset,Onset?,date,,2020-01-01,,2,,,first\n",
    )
    toml = read(
        tmp_path,
        """[[tasks]]\nname = "size"\nquestion = "Size?"\ntype = "number"\nunit = "mm"\nmin = 0
        max = 250.5\ntolerance = "5%"\nterms = ["size", "greatest"]\nroll_up = "highest"
        check = ["size > 0", "size != 7"]
        [[tasks]]\nname = "onset"\nquestion = "Onset?"\ntype = "date"\nmin = 2020-01-01
        tolerance = 2\nroll_up = "first\"""",
        "codebook.toml",
    )
    written = fakes.write_csv(tmp_path / "back.csv", *codebook_table.rows(table.tasks))
    assert table == toml == read_codebook(written)
    assert [one.task.answer_type.takes_value for one in table.tasks] == [True, True]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Comments?,text,,", "There is no type 'text'"),
        ("Age,,,", "or the type number"),
        ("Date of surgery,,,", "or the type date"),
        ("Where is the tumour?,,,", "does not read as a yes/no question"),
        ("Size?,number,small|large,", "A number has no labels"),
        ("Is it large?,,,mm", "Only a number or a date has a unit"),
    ],
)
def test_nothing_becomes_yes_or_no_in_silence(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        read(tmp_path, f"name,question,type,labels,unit\na,{row}\n")


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 5_000,
        "a = " + "{a = " * 5_000,
        "a." * 100_000 + "a = 1",
        "x = {" + "a." * 99_000 + "a = 1}",
    ],
    ids=range(4),
)
def test_deeply_nested_toml_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="nested too deeply"):
        read(tmp_path, text, "codebook.toml")


def test_a_redcap_dictionary_gives_its_fixed_answers_and_names_the_rest(tmp_path):
    found = read(tmp_path, DICTIONARY)
    tasks = {one.name: one for one in found.tasks}
    assert " ".join(tasks) == "heart grade signs_cough signs_skin_rash rest cream old"
    assert tasks["heart"].task.question == "Heart & vessels?"
    assert tasks["grade"].task.names == ("Mild", "Severe, or worse", "Unknown")
    assert tasks["rest"].task.labels[1].any_part
    assert [str(one.rules.only_if) for one in found.tasks if one.rules.only_if] == [
        "heart = yes",
        "grade = Mild|Severe, or worse",
        "signs_skin_rash = yes",
    ]
    assert "record_id (text), age (calc)" in found.left_out[0]
    assert found.left_out[1].startswith("old is asked of every note")


def test_answers_leave_in_the_dictionarys_codes(run, tmp_path):
    (tmp_path / "dictionary.csv").write_text(DICTIONARY)
    assert "age (calc)" in run("init --codebook dictionary.csv").stderr
    run(f"add-notes {fakes.notes_file(tmp_path, 9)}")
    for name, label in (("heart", "1"), ("grade", "Unknown"), ("signs_skin_rash", "no")):
        fakes.write_csv(tmp_path / "r.csv", ("id", "review_label"), [("n7", label)])
        run(f"add-reviews r.csv --task-name {name}")
    run("export out.csv --redcap --status reviewed")
    assert fakes.read_csv(tmp_path / "out.csv") == [
        {"record_id": "n7", "heart": "1", "grade": "-9", "signs___1": "", "signs___b": "0"}
        | {"rest": "", "cream": "", "old": ""}
    ]
    for name in ("heart", "rest", "cream", "old"):
        run(f"task --task-name {name} --positive yes")
    run("export out.csv --redcap --by patient --force")
    first = fakes.read_csv(tmp_path / "out.csv")[0]
    assert (first["record_id"], first["heart"], first["signs___b"]) == ("P0", "1", "")
    assert ".csv" in run("export out.xlsx --redcap", 1).stderr


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,A?,,\nA,B?,,", "'A' is used twice"),
        ("id,A?,,", "clashes with the column 'id'"),
        ("smoking,A?,,\nsmoking_status,B?,,", "both need the column 'smoking_status'"),
        ("a,A?,,\nb,B?,,a = maybe", "has no label 'maybe'"),
        ("b,B?,,c = yes", "there is no task 'c'"),
        ("a,A?,,b = yes\nb,B?,,a = no", "circular: 'a' needs 'b' needs 'a'"),
        ("a,A?,,a = yes", "circular"),
        ("a,A?,,\nb,,,", "line 3: The question is empty"),
        (",A?,,", "line 2: The name is empty"),
        ("a,A?,mild;severe,", "Put | between"),
        ("a,A?,mild|Mild,", "names two labels"),
    ],
)
def test_a_bad_codebook_gets_one_message_and_changes_nothing(study, run, tmp_path, rows, cause):
    (tmp_path / "bad.csv").write_text(f"name,question,labels,only_if\nfine,Fine?,,\n{rows}\n")
    cause, before = cause.replace("line 3", "line 4").replace("line 2", "line 3"), study.codebook
    assert cause in run("init --codebook bad.csv --project new.db", 1).stderr
    with pytest.raises(InputError) as refusal:
        study.change_codebook(tmp_path / "bad.csv")
    assert cause in str(refusal.value)
    assert study.codebook == before and not list(tmp_path.glob("*new.db*"))
