import json
from pathlib import Path

import pytest

from robust_icl_tui import Project
from robust_icl_tui.catalog.entries import DEFAULT_EMBEDDER
from robust_icl_tui.codebook.named_task import tick_box, yes_no
from robust_icl_tui.errors import InputError
from robust_icl_tui.inference.engine import EmbedderOnly
from robust_icl_tui.workflow import models
from robust_icl_tui.workflow.codebook import editing, predicting
from robust_icl_tui.workflow.models import start_engine
from tests import fakes
from tests.codebook.conftest import CODEBOOK, HEADER


def names(project):
    return " ".join(one.name for one in project.codebook)


def test_tasks_are_added_moved_renamed_and_retired_without_disturbing_another(study, run):
    run("predict")
    lung = study.of_task("lung")
    lung.review("n1", "yes")
    before = lung.store.log.revision(), lung.status(), lung.note("n2")
    run("task --new-question --question 'Is there a rash?' --terms 'rash|itch'")
    run("task --new-question --task-name side --question Side? --label left --label right")
    run("task --task-name rash --move 1")
    run("task --task-name heart --rename cardiac")
    assert "only if cardiac = yes" in run("task").stdout
    assert "needs that task" in run("task --task-name cardiac --retire", 1).stderr
    run("task --task-name grade --retire")
    run("task --task-name cardiac --retire")
    assert names(study) == "rash lung side"
    assert (lung.store.log.revision(), lung.status(), lung.note("n2")) == before
    assert study.of_task("side").settings.strategy == "zero-shot"
    run("task --task-name cardiac --restore")
    assert study.of_task("cardiac").status()["predicted"] == 21


def test_a_refused_edit_undoes_the_others_of_its_command(study, run):
    before = study.codebook
    run("task --task-name lung --question Other? --terms cough --rename heart", 1)
    run("task --new-question --question Other? --only-if nothing=yes", 1)
    assert study.codebook == before


def test_commands_cover_all_tasks_or_ask_for_one(study, run):
    assert "--task-name: heart, lung, grade" in run("task --add-label maybe", 1).stderr
    assert "no task 'liver'" in run("status --task-name liver", 1).stderr
    with pytest.raises(InputError, match="several tasks"):
        study.review("n0", "yes")
    run("predict --task-name LUNG")
    status = json.loads(run("status --json").stdout)
    assert (status["notes"], status["pending"], status["predicted"]) == (21, 42, 21)
    assert json.loads(run("--task-name lung status --json").stdout) == status["tasks"]["lung"]
    assert "to 3 questions. Pending: 0" in run("predict").stdout


def test_a_changed_question_keeps_its_answers_only_as_a_rewording(study, run, tmp_path):
    study.of_task("lung").review("n1", "yes")
    rows = [("lung", "Is it the chest?", "", "", "", ""), ("skin", "Skin?", "", "", "", "")]
    fakes.write_csv(tmp_path / "new.csv", HEADER, rows)
    assert "question of 'lung', which has answers" in run("task --codebook new.csv", 1).stderr
    said = run("task --codebook new.csv --reword").stderr
    assert "Added: skin.\nChanged: lung.\nNot listed, but kept: heart, grade." in said
    assert names(study) == "heart lung grade skin"
    assert study.of_task("lung").note("n1").review_label == 0


def test_the_same_codebook_changes_nothing_and_a_whole_one_gives_the_order(study, tmp_path):
    events = len(study.history())
    assert study.change_codebook(tmp_path / "codebook.csv") == editing.CodebookChange()
    assert len(study.history()) == events
    study.change_codebook(fakes.write_csv(tmp_path / "new.csv", HEADER, CODEBOOK[::-1]))
    assert names(study) == "grade lung heart"


def test_a_script_must_say_whether_a_new_wording_asks_the_same(study, run):
    study.of_task("lung").review("n1", "yes")
    assert "--reword" in run("task --task-name lung --question 'Is it the chest?'", 1).stderr
    assert study.of_task("lung").task.question == "Is it about the lungs?"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("new.csv", "name,question,labels\ngrade,How bad is the heart?,severe|mild\n"),
        (
            "new.toml",
            "[[tasks]]\nname='grade'\nquestion='How bad is the heart?'\nlabels=['severe','mild']",
        ),
    ],
)
def test_a_reloaded_codebook_keeps_what_it_does_not_mention(study, run, tmp_path, name, text):
    grade = study.of_task("grade")
    grade.edit_task(roll_up="any", terms="valve", check="if lung = no then grade = mild")
    grade.review("n0", "mild")
    grade.review("n7", "severe")
    before = grade.named_task
    (tmp_path / name).write_text(text)
    assert study.change_codebook(tmp_path / name).changed == ["grade"]
    assert (grade.named_task.rules, grade.task.terms) == (before.rules, ("valve",))
    run("export out.csv --by patient")
    assert fakes.read_csv(tmp_path / "out.csv")[0]["grade"] == "severe"
    study.change_codebook(tmp_path / "codebook.csv")
    assert (grade.named_task.roll_up, grade.task.terms, grade.task.order) == ("latest", (), ())


def test_a_type_or_a_unit_changes_only_while_there_are_no_answers(study, run):
    run("predict --task-name lung")
    run("task --task-name lung --question 'How large is it?' --type number --unit mm --max 90")
    lung = study.of_task("lung")
    assert (lung.task.terms[0], lung.named_task.roll_up) == ("cough", "latest")
    assert lung.note("n0").suggestion is None
    lung.review("n0", "2 cm")
    assert "has answers in mm" in run("task --task-name lung --unit cm", 1).stderr
    assert "of the type number" in run("task --task-name lung --type date", 1).stderr
    run("task --task-name lung --tolerance 5%")
    assert (lung.note("n0").review_value, lung.task.tolerance) == ("20", "5%")


def test_a_number_is_asked_for_on_the_command_line(run):
    run("init --question 'What does she weigh?' --type number --unit kg --min 1")
    assert "from 1 (kg)" in run("task").stdout
    run("task --new-question --task-name nodes --question 'How many nodes were examined?'")
    run("task --new-question --task-name seen --question 'When was she seen?' --type date")
    assert "the type number" in run("task --new-question --question 'How old is she?'", 1).stderr
    with Project("study.db") as project:
        assert [one.task.type for one in project.codebook] == ["number", "number", "date"]


def test_a_group_moves_and_retires_as_one(tmp_path):
    book = [yes_no("a", "A?"), *(tick_box("g", "Which?", one) for one in "xy"), yes_no("b", "B?")]
    with Project.create(tmp_path / "p.db", codebook=book) as project:
        for name, place, order in (
            ("g_y", 2, "a g_y g_x b"),
            ("g_x", 4, "a b g_y g_x"),
            ("g_x", 1, "g_y g_x a b"),
            ("b", 2, "g_y g_x b a"),
        ):
            project.of_task(name).edit_task(move=place)
            assert names(project) == order
        project.retire("g")
        assert names(project) == "b a"


def test_every_task_is_predicted_without_the_model(study, run, engine):
    assert "strategy auto" in run("predict --no-model", 1).stderr
    study.configure(strategy="auto")
    assert "63 pending answers" in run("export out.csv").stderr
    assert "Pending: 0" in run("predict --no-model").stdout
    assert not (engine.jobs or engine.loaded)
    assert [study.of_task("heart").note(f"n{n}").label for n in range(3)] == [0, 1, 1]
    assert study.of_task("grade").note("n1").status == "not applicable"


def test_predicting_without_the_model_needs_no_model_and_outdates_nothing(study, run, monkeypatch):
    study.configure(strategy="auto")
    study.of_task("lung").predict(3)
    assert study.store.state.get("fingerprint") == "fake-model"
    Path("models/fake.gguf").unlink()
    monkeypatch.setattr(models, "start_engine", start_engine)
    monkeypatch.setattr(EmbedderOnly, "embed", lambda _, texts: fakes.FakeEngine().embed(texts))

    assert "has not been downloaded" in run("predict", 1).stderr
    assert "Pending: 0" in run("predict --no-model").stdout
    assert study.store.state.get("fingerprint") == "fake-model"
    assert [study.of_task("heart").note(f"n{n}").label for n in range(3)] == [0, 1, 1]


def test_a_missing_embedder_is_named_and_can_be_downloaded_alone(study, run, monkeypatch):
    monkeypatch.setattr(predicting, "refresh", lambda scoring, **_: scoring.engine.embed(["text"]))
    study.configure(strategy="auto")
    Path("models/fake.gguf").unlink()
    monkeypatch.setattr(models, "start_engine", start_engine)
    assert f"{DEFAULT_EMBEDDER} has not been downloaded" in run("predict --no-model", 1).stderr

    pulled = []
    monkeypatch.setattr("robust_icl_tui.cli.models._agrees_to_download", lambda _: True)
    monkeypatch.setattr("robust_icl_tui.cli.models.fetch", lambda *names: pulled.append(names))
    run("predict --no-model", 1)
    assert pulled == [(None, DEFAULT_EMBEDDER)]
