import json

import pytest
from click.testing import CliRunner

from robust_icl_tui.bench.product import form
from robust_icl_tui.bench.product.form_baselines import json_answer, pattern_rule
from robust_icl_tui.cli.main import cli
from robust_icl_tui.codebook.answers import Answer
from robust_icl_tui.progress import quiet
from tests import fakes


@pytest.fixture
def folder(tmp_path):
    codebook = [
        ("organ", "Which organ?", "", "|".join(fakes.LABELS), "", ""),
        ("size", "How large is it?", "number", "", "mm", "size"),
    ]
    header = ("name", "question", "type", "labels", "unit", "terms")
    fakes.write_csv(tmp_path / "codebook.csv", header, codebook)
    rows = [
        {
            "id": f"n{n}",
            "text": f"{fakes.sentence(n % 3, n)} The size is {n + 1} cm.",
            "answers": {"organ": fakes.LABELS[n % 3], "size": 10 * (n + 1)},
        }
        for n in range(40)
    ]
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path


def test_every_design_scores_the_same_unread_notes(folder, engine):
    loaded = form.load_form(folder)
    trials = [
        form.run(loaded, loaded.tasks[0], design, 0, (engine, engine), quiet)
        for design in (form.Design(12, 10), form.Design(0, 10), form.Design(3, 10, examples=9))
    ]
    assert len({tuple(one.id for one in trial.unread) for trial in trials}) == 1
    accuracy = form.figures(trials[:1])["accuracy"]
    assert accuracy[form.APP] >= 0.9 > 0.6 >= accuracy[form.COMMONEST]
    assert 0 < trials[0].meter.before_first_answer < len(trials[0].meter.jobs)


def test_another_form_is_asked_of_the_notes_that_it_has_answers_for(folder):
    (other := folder / "other").mkdir()
    fakes.write_csv(other / "codebook.csv", ("name", "question"), [("ill", "Is she ill?")])
    rows = [{"id": "n7", "answers": {"ill": "no"}}, {"id": "n2", "answers": {"ill": "yes"}}]
    (other / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    loaded = form.load_form(folder, other)
    assert [(one.id, one.answers) for one in loaded.records] == [
        ("n2", {"ill": Answer(0)}),
        ("n7", {"ill": Answer(1)}),
    ]


def test_the_baselines_convert_units_and_survive_bad_json(folder):
    size = form.load_form(folder).tasks[1]
    assert pattern_rule(size.task, "Size: 2.5 cm.") == Answer(0, "25")
    assert json_answer(size, '{"size": 25}') == Answer(0, "25")
    assert json_answer(size, '{"size": null}') == Answer(1)
    assert json_answer(size, '{"size": 2') is None


def test_it_runs_on_a_real_model_beside_json(folder, real_model):
    arguments = f"--model {real_model} bench form --reviews 8 --notes 3 --json-notes 1 --json"
    arguments += " --threads 1"
    ran = CliRunner().invoke(cli, [*arguments.split(), "--data", folder, "--cache", folder])
    assert ran.exit_code == 0, ran.output
    found = json.loads(ran.stdout)
    assert found["tasks"]["size"]["accuracy"]["the app"] == 1
    assert 0 < found["tasks"]["organ"]["tokens"]["a note"] < 100
    assert found["against JSON"]["answers"] == 2
