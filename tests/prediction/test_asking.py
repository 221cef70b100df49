"""What the language model is asked under `auto`, and what is made of its states."""

import numpy as np
import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import yes_no
from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.inference.interface import Prompt, Scores
from robust_icl_tui.prediction import reading, suggesting
from robust_icl_tui.prediction.scoring import NOTHING, Scoring
from robust_icl_tui.progress import quiet
from robust_icl_tui.store.prompts import LASTING
from robust_icl_tui.workflow.explaining import explain
from tests import fakes


def lasting(project):
    return project.store.prompts.seats(LASTING)[0]


def test_a_batch_spares_the_model_and_a_review_still_teaches_the_bandit(project, tmp_path):
    rows = [(f"h{n}", f"cough rash {n}") for n in range(6)]
    project.add_notes(fakes.write_csv(tmp_path / "hard.csv", ("id", "text"), rows))
    project.add_reviews(fakes.reviews_file(tmp_path))
    assert project.predict().predicted == 26
    assert not explain(project.store, project.note("n25"))
    hard = next(id for id, _ in rows if explain(project.store, project.note(id)))
    assert "state" in project.note(hard).voter_labels

    project.review("n25", "Lung")
    project.review(hard, "Lung")
    assert project.predict().learned == 2
    assert sum(source.rewarded for source in project.sources()) == 22
    assert project.predict().learned == 0

    kept, states = lasting(project), project.store.db.column("SELECT text_id FROM model_states")
    project.add_examples(fakes.examples_file(tmp_path, 33))
    project.add_reviews(fakes.reviews_file(tmp_path, 40))
    project.predict(1)
    assert lasting(project) == kept
    assert project.note(hard).text_id in states
    project.erase(note=hard)
    left = project.store.db.column("SELECT text_id FROM model_states")
    assert len(set(states) - set(left)) == 1


class Opaque(fakes.FakeEngine):
    """Neither its embeddings nor its label scores know the label, and no word recurs."""

    def _score(self, prompt, text, states):
        state = fakes.noise(text.body, size=(1, 64)) + 4 * np.eye(64)[self.label(text.body)]
        even = np.log(np.full((1, 3), 1 / 3, np.float32))
        return Scores(even, ((0, len(text.body)),), state.astype(np.float16))

    @staticmethod
    def label(body):
        return int(fakes.noise("label", body, size=3).argmax())


def test_the_state_judges_sources_and_answers_where_nothing_else_can(tmp_path):
    def text(n):
        return f"case {n}"

    def name(n, wrong_by=0):
        return fakes.LABELS[(Opaque.label(text(n)) + wrong_by) % 3]

    with Project.create(tmp_path / "p.db", "Which?", fakes.LABELS, engine=Opaque()) as project:
        rows = [(text(n), name(n), "good") for n in range(100, 150)]
        rows += [(text(n), name(n, 1), f"bad{n % 2}") for n in range(200, 300)]
        project.add_examples(fakes.write_csv(tmp_path / "e.csv", ("text", "label", "source"), rows))
        rows = [(f"n{n}", text(n)) for n in range(40)]
        project.add_notes(fakes.write_csv(tmp_path / "n.csv", ("id", "text"), rows))
        rows = [(f"n{n}", name(n)) for n in range(20)]
        project.add_reviews(fakes.write_csv(tmp_path / "r.csv", ("id", "review_label"), rows))
        project.predict(committee=2)
        assert [one.verdict for one in project.sources()] == ["reliable", *["unreliable"] * 2]
        assert (
            sum(fakes.LABELS[project.note(f"n{n}").label] == name(n) for n in range(20, 40)) >= 18
        )


class Literal(fakes.FakeEngine):
    """It says yes to a new rash, whatever the examples."""

    def _score(self, prompt, text, states):
        chances = [0.95, 0.05] if "new rash" in text.body else [0.05, 0.95]
        state = fakes.noise(text.body, size=(1, 8)).astype(np.float16)
        return Scores(np.log(np.array([chances], np.float32)), ((0, len(text.body)),), state)


def chart(n, finding=None):
    lines = [f"Visit {n}-{day} was quiet, and the plan stands as it was." for day in range(40)]
    usual = f"A new rash is seen on day {n}." if n % 2 else "No rash is seen."
    lines[n % 40] = usual if finding is None else finding
    return " ".join(lines)


@pytest.fixture
def charts(tmp_path):
    tasks = [yes_no("rash", "Is there a rash?", ["rash"])]
    with Project.create(tmp_path / "p.db", codebook=tasks, engine=Literal()) as project:
        yield project


def add_charts(project, tmp_path, texts):
    rows = [(f"c{n}", text) for n, text in enumerate(texts)]
    project.add_notes(fakes.write_csv(tmp_path / "n.csv", ("id", "text"), rows))


@pytest.mark.parametrize("strategy", ["auto", "ucb"])
def test_only_auto_reads_a_chart_by_its_passages(charts, tmp_path, strategy):
    rows = [(chart(n), "yes" if n % 2 else "no", "ward") for n in range(10, 22)]
    charts.add_examples(fakes.write_csv(tmp_path / "e.csv", ("text", "label", "source"), rows))
    add_charts(charts, tmp_path, [chart(7)])
    charts.predict(strategy=strategy, early_stop=False, committee=2, shots=4)
    jobs = charts.engine().jobs
    read = {text.body for _, text in jobs if "day 7." in text.body}
    shown = [text.body for prompt, _ in jobs for text, _ in prompt.shots]
    if strategy == "ucb":
        assert read == {chart(7)} and min(map(len, shown)) > 2000
        assert not any(prompt.asks_again for prompt, _ in jobs)
    else:
        assert read == {"A new rash is seen on day 7."}
        assert max(map(len, shown)) < 100 and any("new rash" in one for one in shown)
        assert all(prompt.asks_again for prompt, _ in jobs)


def test_with_nothing_to_go_on_the_question_alone_answers_at_once(charts, tmp_path):
    add_charts(charts, tmp_path, [chart(n) for n in range(10)])
    charts.predict()
    jobs = charts.engine().jobs
    assert [charts.note(f"c{n}").label for n in range(10)] == [1, 0] * 5
    assert {prompt.shots for prompt, _ in jobs} == {()}
    assert len(jobs) == 6  # "No rash is seen" is read once


def test_notes_with_no_passage_cost_one_reading_between_them(charts, tmp_path):
    add_charts(charts, tmp_path, [chart(n, "All is well.") for n in range(20)])
    charts.predict()
    assert [text.body for _, text in charts.engine().jobs] == [NOTHING]
    assert charts.status()["predicted"] == 20


def test_the_state_is_not_taught_by_notes_with_no_passage(charts, tmp_path):
    texts = [chart(n, "All is well." if n % 8 else f"A new rash on day {n}.") for n in range(40)]
    add_charts(charts, tmp_path, [*texts, chart(40), chart(41, "All is well.")])
    for n in range(40):
        charts.review(f"c{n}", "no" if n % 8 else "yes")
    charts.predict(early_stop=False, committee=1)
    for note in map(charts.note, ("c40", "c41")):
        assert (note.label, "state" in note.voter_labels) == (1, False) and note.confidence > 0.8


def test_reviews_become_examples_and_the_first_answers_are_read_again(charts, tmp_path):
    add_charts(charts, tmp_path, [chart(n) for n in range(14)])
    charts.predict()
    for n in range(6):
        charts.review(f"c{n}", "yes" if n % 2 else "no")
    assert charts.predict(early_stop=False, committee=1).predicted == 8
    [vote] = explain(charts.store, charts.note("c13"))
    assert sorted(example.label for example in vote.examples) == ["no"] * 3 + ["yes"] * 3
    asked = len(charts.engine().jobs)
    assert (charts.predict().predicted, len(charts.engine().jobs)) == (0, asked)


def test_an_answer_that_is_to_be_read_again_is_not_left_blank_meanwhile(charts, tmp_path):
    add_charts(charts, tmp_path, [chart(n) for n in range(14)])
    charts.predict()
    for n in range(6):
        charts.review(f"c{n}", "yes" if n % 2 else "no")
    scoring = Scoring(charts.store, charts.engine(), quiet)
    suggesting.refresh(scoring)
    charts.predict(0)
    assert not suggesting.is_fresh(charts.store)
    suggesting.refresh(scoring)
    assert charts.note("c13").suggestion == 0


def test_the_model_reads_what_the_fitted_voters_answered_alone(charts, tmp_path):
    add_charts(charts, tmp_path, [chart(n) for n in range(4)])
    assert charts.predict_without_model().predicted == 4
    assert not charts.engine().jobs
    assert charts.predict().predicted == 4
    assert explain(charts.store, charts.note("c1"))


def test_a_copy_of_a_reviewed_note_keeps_its_answer_against_the_model(charts, tmp_path):
    add_charts(charts, tmp_path, [chart(1), chart(1), chart(2), chart(3)])
    charts.predict()
    assert charts.note("c1").label == 0
    charts.review("c0", "no")
    charts.predict()
    assert charts.note("c1").label == 1


def test_the_pieces_of_a_long_note_keep_their_states(engine, empty):
    pieces = [Text.of("cough " * 10), Text.of("rash " * 36)]
    scores = engine.score([(Prompt(empty.task), piece) for piece in pieces], states=True)
    joined = reading.joined(pieces, scores)
    expected = 0.25 * scores[0].state[0] + 0.75 * scores[1].state[0]
    assert reading.whole_state(joined.state, joined.spans) == pytest.approx(expected, abs=0.02)


class Careful(fakes.FakeEngine):
    """It knows a rash from a rash decision, which the term does not. Of nothing, it says no, and
    of what is not identified, that it is not stated."""

    def _score(self, prompt, text, states):
        is_silent = "decision" in text.body or "identified" in text.body
        said = 0 if "new rash" in text.body else 2 if is_silent else 1
        chances = np.where(np.arange(len(prompt.task.labels)) == said, 1, 1e-4)
        return Scores(np.log(chances[None]).astype(np.float32), ((0, len(text.body)),))


@pytest.fixture
def rashes(tmp_path):
    labels = (Label("yes", terms=("rash",)), Label("no"), Label("not stated"))
    task = Task("Is there a rash?", labels)
    with Project.create(tmp_path / "p.db", task=task, engine=Careful()) as project:
        yield project


def test_a_note_with_no_passage_is_not_stated_whatever_the_model_makes_of_nothing(rashes, tmp_path):
    add_charts(
        rashes, tmp_path, [chart(1), chart(2), *(chart(n, "All is well.") for n in range(20))]
    )
    rashes.predict()
    assert [rashes.note(f"c{n}").label for n in range(22)] == [0, 1, *[2] * 20]
    silent = rashes.explain(rashes.note("c5"))
    assert silent.has_no_passage and not silent.votes
    assert rashes.store.audits.voters(range(1, 23))["voted"] == 2


def test_with_no_reviews_the_model_is_not_shifted_to_repeat_the_terms(rashes, tmp_path):
    add_charts(rashes, tmp_path, [chart(n, f"A rash decision on day {n}.") for n in range(30)])
    rashes.predict_without_model()
    assert rashes.note("c0").label == 0
    rashes.predict()
    assert 0 not in {rashes.note(f"c{n}").label for n in range(30)}


def test_a_plain_denial_stands_though_the_model_takes_it_for_silence(rashes, tmp_path):
    add_charts(rashes, tmp_path, [chart(0, "Rash: Not identified."), chart(1)])
    rashes.predict()
    assert [rashes.note(f"c{n}").label for n in range(2)] == [1, 0]


def test_no_answer_is_sure_before_a_label_is_known(rashes, tmp_path):
    add_charts(rashes, tmp_path, [chart(n) for n in range(10)])
    rashes.predict()
    assert all(0.7 < rashes.note(f"c{n}").confidence < 0.95 for n in range(10))


@pytest.mark.parametrize("strategy", ["auto", "zero-shot"])
def test_only_auto_tells_the_model_a_denial_from_silence(rashes, tmp_path, strategy):
    add_charts(rashes, tmp_path, [chart(1)])
    rashes.predict(strategy=strategy)
    [(prompt, _)] = rashes.engine().jobs
    described = [bool(label.description) for label in prompt.task.labels]
    assert described == [False, *[strategy == "auto"] * 2]


def test_voters_that_know_nothing_do_not_keep_the_model_from_a_rare_label(tmp_path):
    labels = (Label("yes"), Label("no"))
    with Project.create(tmp_path / "p.db", task=Task("Unwell?", labels), engine=Literal()) as own:
        add_charts(own, tmp_path, [f"Seen on day {n}." for n in range(70)])
        for n in range(60):
            own.review(f"c{n}", "no" if n % 20 else "yes")
        own.predict()
        assert all(explain(own.store, own.note(f"c{n}")) for n in range(60, 70))


class Hesitant(fakes.FakeEngine):
    """It finds the first label a little likelier than the second."""

    def _score(self, prompt, text, states):
        chances = np.array([[0.5, 0.4, 0.1]], np.float32)
        return Scores(np.log(chances), ((0, len(text.body)),))


def test_a_label_does_not_win_for_being_rare_where_every_voter_prefers_another(tmp_path):
    task = Task("What is the stage?", tuple(map(Label, ("T1", "T2", "T3"))), terms=("stage",))
    with Project.create(tmp_path / "p.db", task=task, engine=Hesitant()) as project:
        stated = [f"Case {n}. Stage pT1." for n in range(40)]
        add_charts(project, tmp_path, ["The stage is awaited.", *stated])
        project.predict()
        assert project.note("c0").label == 0
