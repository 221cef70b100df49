from datetime import date

import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.answers import NOT_STATED, STATED, Answer
from robust_icl_tui.errors import InputError
from robust_icl_tui.store import integrity
from robust_icl_tui.store.predictions import Prediction, Vote
from robust_icl_tui.workflow import reviewing
from tests import fakes
from tests.store.helpers import bytes_of, tables
from tests.values.conftest import CODEBOOK, suggest


def test_a_value_is_reviewed_corrected_and_undone(clinic):
    weight, fall = clinic.of_task("weight"), clinic.of_task("fall")
    weight.review("n0", "154 lb")
    weight.review("n0", 70.5)
    fall.review("n0", date(2024, 2, 3))
    fall.review("n1", "not stated")
    assert [fall.note(id).answer for id in ("n0", "n1")] == [
        Answer(STATED, "2024-02-03"),
        Answer(NOT_STATED),
    ]
    assert weight.note("n0").answer.value == "70.5"
    weight.undo()
    assert weight.note("n0").answer.value == "69.85"


@pytest.mark.parametrize("typed", ["heavy", "900", "stated", "70 cm"])
def test_a_bad_value_saves_nothing(clinic, typed):
    with pytest.raises(InputError, match=r"a number from 1 to 400 \(kg\)"):
        clinic.of_task("weight").review("n0", typed)
    assert clinic.status()["reviewed"] == 0


@pytest.mark.parametrize(
    "answer", [Answer(STATED), Answer(NOT_STATED, "70"), Answer(STATED, "900")]
)
def test_no_route_stores_an_answer_that_the_task_cannot_take(clinic, answer):
    with pytest.raises(InputError):
        reviewing.record(clinic.store, clinic.note("n0"), answer, "imported")


def test_calling_a_value_wrong_does_not_say_that_none_is_stated(clinic):
    suggest(clinic)
    weight = clinic.of_task("weight")
    weight.review("n0", None)
    assert (weight.note("n0").status, weight.note("n0").answer) == ("reviewed", None)


def test_another_reviewers_value_is_not_replaced_unasked(clinic):
    weight = clinic.of_task("weight")
    weight.review("n0", 70)
    seen = weight.note("n0")
    weight.review("n0", 71)
    with pytest.raises(reviewing.ConflictError) as conflict:
        reviewing.review(weight.store, seen, Answer(STATED, "72"))
    assert conflict.value.answer == "71 kg"


def test_only_a_vote_for_the_reviewed_value_is_rewarded(clinic):
    weight = clinic.of_task("weight")
    store, sources = weight.store, [weight.store.sources.add(name) for name in ("near", "far")]
    prompt = store.prompts.add(store.wordings.latest_id(), None, ())
    votes = [Vote(prompt, STATED, 1, (id,), v) for id, v in zip(sources, ("70", "80"), strict=True)]
    store.predictions.put(Prediction(1, "model", votes=votes))
    for value, rewards in (("70", [1, 0]), ("80", [0, 1]), ("not stated", [0, 0])):
        weight.review("n0", value)
        assert [one.mean_reward for one in weight.sources()] == rewards
        assert integrity.faults(store) == []


@pytest.mark.parametrize("passphrase", [None, "a secret"])
def test_a_value_stays_out_of_the_log_and_is_erased_with_its_note(
    new_project, tmp_path, passphrase
):
    notes = [("z", "Weight 123.457 kg. Fell on 17 Jun 1987.")]
    notes += [(f"n{n}", f"Weight {60 + n} kg.") for n in range(5)]
    project = new_project(CODEBOOK, notes)
    example = [("e", "Weighs 234.568 kg.", "234.568", "ward")]
    weight, fall = project.of_task("weight"), project.of_task("fall")
    weight.add_examples(
        fakes.write_csv(tmp_path / "e.csv", ("id", "text", "label", "source"), example)
    )
    weight.check_example("ward", "e", "234.579")
    suggest(project)
    project.audit(tmp_path / "audit.csv", size=6)
    weight.review("z", "123.468")
    weight.review("z", "123.479")
    fall.review("z", "1987-06-18")
    values = ("123.457", "123.468", "123.479", "234.568", "234.579", "1987-06-17", "1987-06-18")

    def found(within):
        return [one for one in values if one in str(within)]

    assert found(tables(project)) == list(values)
    assert found([tables(project)["events"], project.history()]) == []
    assert bool(found(bytes_of(project.path))) == (passphrase is None)
    project.erase(note="z")
    project.erase(example="e")
    assert found([tables(project), bytes_of(project.path)]) == []
    suggest(project)
    assert integrity.faults(project.store) == []


def test_values_survive_encryption(clinic):
    clinic.of_task("weight").review("n0", "123.457")
    clinic.encrypt("a secret")
    clinic.close()
    assert "123.457" not in str(bytes_of(clinic.path))
    with Project(clinic.path, passphrase="a secret", task_name="weight") as again:
        assert again.note("n0").answer.value == "123.457"


def test_a_suggestion_gives_way_to_a_check_and_returns_with_an_undo(new_project):
    book = [
        ("examined", "How many nodes were examined?", "number", "nodes", "", "", ""),
        ("positive", "How many were positive?", "number", "nodes", "", "", "positive <= examined"),
    ]
    project = new_project(book, [("a", "Nodes examined: 20. Nodes positive: 9. Matted: 2.")])
    suggest(project)
    positive = project.of_task("positive")
    assert positive.note("a").answer.value == "9"
    project.of_task("examined").review("a", 5)
    assert positive.note("a").answer.value in ("2", None)
    project.undo()
    assert positive.note("a").answer.value == "9"
