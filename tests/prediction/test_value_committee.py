"""The model's part in a number: it chooses among mentions, as far as its record allows."""

import re

import numpy as np
import pytest

from robust_icl_tui import Project, Task
from robust_icl_tui.inference.interface import Scores
from tests import fakes


class Chooser(fakes.FakeEngine):
    """It favours the even number, or the odd one."""

    def __init__(self, remainder):
        super().__init__()
        self.remainder = remainder

    def _score(self, prompt, text, states):
        numbers = [re.match(r"\d+", choice) for choice in text.choices]
        logits = np.array([4.0 * bool(n and int(n[0]) % 2 == self.remainder) for n in numbers])
        return Scores((logits - np.log(np.exp(logits).sum()))[None], ((0, len(text.body)),))


def note(n):
    """The true count is the even one, and nothing in the wording tells which that is."""
    rng = np.random.default_rng(n)
    true, other = 2 * int(rng.integers(5, 40)), 2 * int(rng.integers(5, 40)) + 1
    first, second = rng.permutation([true, other])
    return f"One count was {first} cells. One count was {second} cells. Seen by team {n}x.", true


def study(tmp_path, engine, reviews):
    task = Task("What was the cell count?", type="number", unit="cells")
    project = Project.create(tmp_path / "p.db", task=task, engine=engine)
    rows = [(f"n{n}", note(n)[0]) for n in range(50)]
    project.add_notes(fakes.write_csv(tmp_path / "n.csv", ("id", "text"), rows))
    for n in range(reviews):
        project.review(f"n{n}", str(note(n)[1]))
    return project


def right(project):
    return sum(project.note(f"n{n}").suggested.value == str(note(n)[1]) for n in range(30, 50))


def test_the_model_decides_close_choices_and_writes_no_value(tmp_path):
    with study(tmp_path, Chooser(0), 30) as project:
        project.predict_without_model()
        alone = right(project)
        project.predict()
        assert alone <= 15 and right(project) >= 18
        prompt, text = project.engine().jobs[-1]
        assert all(choice in text.body or choice == "not stated" for choice in text.choices)
        assert all(int(shown.choices[0].split()[0]) % 2 == 0 for shown, _ in prompt.shots)
        asked = len(project.engine().jobs)
        assert (project.predict().predicted, len(project.engine().jobs)) == (0, asked)


def test_a_model_with_a_bad_record_loses_its_say(tmp_path):
    with study(tmp_path, Chooser(1), 30) as project:
        project.predict()
        assert right(project) >= 4
        assert max(project.note(f"n{n}").confidence for n in range(30, 50)) < 0.9


@pytest.mark.parametrize("strategy", ["auto", "ucb"])
def test_a_review_rewards_the_source_whose_prompt_voted(tmp_path, strategy):
    with study(tmp_path, Chooser(0), 0) as project:
        rows = [(*note(n), "ward") for n in range(100, 130)]
        project.add_examples(fakes.write_csv(tmp_path / "e.csv", ("text", "label", "source"), rows))
        for n in range(10):
            project.review(f"n{n}", str(note(n)[1]))
        project.predict(strategy=strategy)
        [ward] = project.sources()
        assert ward.rewarded >= 5 and ward.mean_reward > 0.8
