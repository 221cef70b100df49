from collections import Counter

import numpy as np
import pytest

from robust_icl_tui.bench.data.datasets import Dataset, Item
from robust_icl_tui.bench.data.synthetic import synthetic
from robust_icl_tui.bench.harness import notes_of, throwaway_project
from robust_icl_tui.bench.papers import ics, quoted, ucb
from robust_icl_tui.bench.papers.regret import Arms, arms_of
from robust_icl_tui.bench.papers.report import Mean, ReportTable
from robust_icl_tui.bench.papers.trial import draw
from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.method.bandit import UCB
from tests.fakes import LABELS, UNSCORABLE, sentence

ITEMS = [Item(Text.of(sentence(n % 3, n)), n % 3) for n in range(500)]
ORGANS = Dataset("organs", Task("Which organ?", tuple(map(Label, LABELS))), ITEMS, ITEMS)
SETTING = {setting.name: setting for setting in ucb.SETTINGS}


def ignore(_):
    pass


def test_a_throwaway_project_holds_what_it_was_given_and_then_goes(engine):
    trial = draw(ORGANS, 0, 8, 3)
    examples, texts = ucb.deal(trial, (1, 0)), [item.text for item in trial.notes]
    with throwaway_project(engine, trial.task, examples, texts, strategy="ucb") as project:
        assert [note.text for note in notes_of(project)] == texts
        assert project.store.examples.arrays().labels.tolist() == [one.label for one in examples]
        assert [(one.name, one.examples) for one in project.sources()] == [("0", 4), ("1", 4)]
        assert project.settings.strategy == "ucb"
    assert not project.path.parent.exists()


def test_no_note_is_an_example_and_more_notes_keep_the_first():
    few, many = draw(ORGANS, 0, 400, 10), draw(ORGANS, 0, 400, 1000)
    assert len(many.notes) == 100 and not set(many.notes) & set(many.examples)
    assert many.notes[:10] == few.notes != draw(ORGANS, 1, 400, 10).notes


def test_noise_is_nested_and_wrong_labels_are_uniform():
    trial = draw(synthetic(), 0, 1500, 1)
    worst, half, d1 = (ucb.deal(trial, q) for q in ((0,) * 4, (0.5,) * 4, (1, 0, 0, 0)))
    shifts = Counter((one.label - one.truth) % 5 for one in worst)
    assert sorted(shifts) == [1, 2, 3, 4] and min(shifts.values()) > 330
    assert np.mean([one.label == one.truth for one in half]) == pytest.approx(0.5, abs=0.04)
    for wrong, middling, first in zip(worst, half, d1, strict=True):
        assert middling.label in (wrong.label, wrong.truth)
        assert first.label == (wrong.truth if first.source == "0" else wrong.label)


def test_the_workflow_plays_algorithm_1_and_finds_the_clean_source(engine):
    rounds = ucb.play(engine, draw(ORGANS, 3, 200, 60), SETTING["UCB-d1"], False, ignore)
    bandit = UCB.fresh(4, seed=3)
    for source, right in zip(rounds.sources, rounds.right, strict=True):
        assert bandit.pull() == source
        bandit.update(source, right)
    assert rounds.sources.count(0) > 30
    assert {len(prompt.shots) for prompt, _ in engine.jobs} == {10}


def test_d1_needs_no_prompt_that_the_baselines_lack(engine):
    trial = draw(ORGANS, 0, 200, 40)
    worst, clean = (
        ucb.play(engine, trial, SETTING[name], False, ignore) for name in ("Worst-case", "No-noise")
    )
    known = {prompt for prompt, _ in engine.jobs}
    ucb.play(engine, trial, SETTING["UCB-d1"], False, ignore)
    assert {prompt for prompt, _ in engine.jobs} == known and len(known) == 24
    assert sum(clean.right) > sum(worst.right) + 15


def test_fresh_examples_give_each_note_its_own_prompt(engine):
    ucb.play(engine, draw(ORGANS, 0, 200, 20), SETTING["No-noise"], True, ignore)
    assert len({prompt for prompt, _ in engine.jobs}) == 20


def test_a_note_that_fails_counts_as_wrong(engine):
    dataset = Dataset("x", ORGANS.task, ITEMS, [Item(Text.of(UNSCORABLE), 0)])
    trial = draw(dataset, 0, 40, 1)
    rounds = ucb.play(engine, trial, SETTING["UCB-d1"], False, ignore)
    assert (rounds.right, rounds.sources, rounds.failed) == ([False], [None], 1)
    [poll] = ics.IcsExperiment([ics.IcsDesign(9, ics.COMBINATIONS[0], [3])]).run(
        engine, trial, ignore
    )
    assert (poll.right, poll.right_alone) == ([False], [0])


@pytest.mark.parametrize("samplings", ics.COMBINATIONS)
def test_the_whole_k_grid_and_calibration_cost_one_committee(engine, samplings):
    experiment = ics.IcsExperiment([ics.IcsDesign(50, samplings, (3, 5))], calibrate=True)
    steps = []
    five, three, *calibrated = experiment.run(engine, draw(ORGANS, 0, 100, 40), steps.append)
    assert len(engine.jobs) == sum(steps) == 5 * 40
    assert [len(prompt.shots) for prompt in {prompt for prompt, _ in engine.jobs}] == [3] * 5
    assert three.votes == [votes[:3] for votes in five.votes]
    assert [poll.calibrated for poll in calibrated] == [True, True]
    for answer, votes in zip(five.answers, five.votes, strict=True):
        assert votes.count(answer) == max(Counter(votes).values())


def test_calibration_takes_away_the_lean_that_raw_votes_show(engine):
    vague = [Item(Text.of(f"seen on day {n}"), n % 3) for n in range(40)]
    trial = draw(Dataset("vague", ORGANS.task, ITEMS, vague), 0, 90, 40)
    experiment = ics.IcsExperiment([ics.IcsDesign(50, ics.COMBINATIONS[0], [3])], calibrate=True)
    raw, calibrated = experiment.run(engine, trial, ignore)
    assert raw.answers.count(0) > 36 and calibrated.answers.count(0) < 25


def test_the_full_protocol_is_the_grid_and_the_sampling_ablation():
    full = ics.designs((), (), combinations=False, paper=True)
    assert [(one.candidates, tuple(one.committees)) for one in full] == [
        *((n, (3, 5, 10, 20)) for n in (50, 100, 250, 500)),
        *[(100, (10,))] * 3,
    ]
    assert len({one.samplings for one in full}) == 4


def test_the_synthetic_classes_are_the_cells_of_five_prototypes():
    dataset = synthetic(dimensions=1)
    items = dataset.train + dataset.test
    along = [item.answer for item in sorted(items, key=lambda i: float(i.text.body.split()[-1]))]
    assert len(items) == 2500 and set(along) == set(range(5))
    assert np.count_nonzero(np.diff(along)) == 4


def test_regret_sums_the_gaps_and_flattens_in_a_replay():
    arms = Arms([[True, True, True, False], [True, False, False, False]])
    assert arms.regret([1, 0, None, 1]).tolist() == [0.5, 0.5, 0.5, 1.0]
    regret = arms.regret(arms.replay(1000, seed=0))
    assert 0 < regret[-1] < 20 and regret[-1] - regret[500] < regret[500]


def test_rewards_come_from_random_choice_where_it_saw_that_accuracy():
    bandit = ucb.UcbSetting("b", "ucb", (1.0, 0.5))
    runs = [
        ucb.Rounds(ucb.UcbSetting("a", "uniform", (1.0, 1.0)), 0, [True, False], [0, 1], 0),
        ucb.Rounds(bandit, 0, [True, True], [0, 1], 0),
    ]
    assert arms_of(bandit, runs).rewards == [[True, False], [True]]
    assert arms_of(bandit, runs[:1]) is None


def test_errors_are_over_notes_and_deviations_over_seeds():
    assert Mean.of([[1, 1], [1, 0]]) == pytest.approx((75, 25, 50 / 2**0.5))
    assert Mean.of([[1]]) == (100, None, None)
    assert Mean.of_gain([[True, False]], [[True, False]]).words("+") == "+0.0 ± 0.0"


def test_a_label_stays_text_in_a_table():
    assert r"| a\|\<b> |" in ReportTable("T", ["Label"], [["a|<b>"]]).markdown()


def test_the_papers_figures_are_quoted_only_for_their_own_design():
    assert quoted.ics("Mistral-7B", "esnli", 100, ("random", "random"), 10) == (65.111, 73.708)
    assert quoted.ics("Mistral-7B", "anli", 100, ("diversity", "diversity"), 10) == (37.26, 41.11)
    assert quoted.ics("Mistral-7B", "esnli", 100, ("random", "diversity"), 10) is None
    assert quoted.ics("Flan-T5-XL", "esnli", 100, ("random", "random"), 4) is None
