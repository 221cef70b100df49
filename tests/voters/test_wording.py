"""Context, forms and terms, from the terms alone and after a few reviews."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.ensemble import fit_ensemble
from robust_icl_tui.method.voters.fitting import fit_voters
from robust_icl_tui.method.voters.labelled import Labelled
from robust_icl_tui.prediction.voters import find_features, term_marks
from robust_icl_tui.workflow.terms import missing_terms


def yes_no(question, *terms):
    return Task(question, (Label("yes", terms=terms), Label("no")))


FEVER = yes_no("Does the patient have a fever?", "fever")


@pytest.mark.parametrize(("name", "most"), [("snippets", 0), ("further", 3)])
def test_hard_wording_is_read_from_the_terms_alone(name, most):
    asked, wrong = defaultdict(list), []
    path = Path(__file__).parent / "wording" / f"{name}.jsonl"
    for row in map(json.loads, path.read_text("utf8").splitlines()):
        asked[row["question"], *row["terms"]].append(row)
    for question, rows in asked.items():
        features = find_features(Corpus(row["text"] for row in rows), yes_no(*question))
        voters = fit_voters(features, Labelled.of_reviews(*np.zeros((2, 0), int), 2))
        scores = voters.opinions(np.arange(len(rows))).scores
        said = np.array(["yes", "no"])[fit_ensemble(voters, None).probabilities(scores).argmax(1)]
        wrong += [row["text"] for row, own in zip(rows, said, strict=True) if own != row["answer"]]
    assert len(wrong) <= most, wrong


def test_a_term_does_not_deny_itself(study):
    texts = ["Newly diagnosed non-Hodgkin lymphoma.", "No sign of non-Hodgkin lymphoma.", "Sprain."]
    task = yes_no("Does the patient have non-Hodgkin lymphoma?", "non-Hodgkin")
    assert study(task, texts).answers() == ["yes", "no", "no"]


@pytest.mark.parametrize(
    ("field", "between", "yes", "no"),
    [
        ("{sign} {name}", "\n", "[x]", "[ ]"),
        ("{sign} {name}", " ", "☒", "☐"),
        ("{sign} {name}", ", ", "(+)", "(-)"),
        ("{name}: {sign}", ", ", "yes", "no"),
        ("Any {name}? {sign}.", " ", "Yes", "No"),
        ("{name} {sign}", " ", "1", "2"),
        ("{name}: {sign}", "; ", "kyllä", "ei"),
    ],
)
def test_a_recurring_form_is_right_after_twenty_reviews(study, field, between, yes, no):
    rng, names = np.random.default_rng(0), ("cough", "fever", "rash", "wheeze", "nausea")
    ticks = rng.random((70, len(names))) < 0.4
    texts = [
        f"Visit {number}.\n"
        + between.join(
            field.format(name=names[at], sign=yes if row[at] else no) for at in rng.permutation(5)
        )
        for number, row in enumerate(ticks)
    ]
    truth = ["yes" if row[1] else "no" for row in ticks]
    one = study(FEVER, texts)
    one.review(dict(enumerate(truth[:20])))
    assert one.answers()[20:] == truth[20:]


def test_reviews_move_what_a_context_counts_for(study):
    kin = ("mother", "father", "sister", "brother", "aunt", "uncle", "son", "daughter", "cousin")
    texts = [text for one in kin for text in (f"Her {one} has gout.", f"Her {one} is well.")]
    one = study(yes_no("Is gout a concern at home?", "gout"), texts)
    assert set(one.answers()) == {"no"}
    one.review({n: ("yes", "no")[n % 2] for n in range(12)})
    assert one.answers()[12:] == ["yes", "no"] * 3


def test_what_the_rules_cannot_settle_is_unsure(study):
    texts = ["Has a fever.", "No fever.", "No appetite, fever since Monday.", "Possible fever."]
    one = study(FEVER, [*texts, "Hastada fever ve öksürük yok."])
    one.answers()
    sure = [one.project.note(f"n{n}").confidence > 0.8 for n in range(5)]
    assert sure == [True, True, False, False, False]


def test_the_evidence_says_why_a_mention_does_not_count(study):
    wanted = {
        "Seen today. Her mother has a fever. She is well.": (
            "Her mother has a fever",
            "about her mother",
        ),
        "Well. Denies fever, and walks daily.": ("Denies fever", "denied"),
        "Cough: yes, fever: no, rash: yes": ("fever: no", "denied"),
        "Call if you have fever.": ("Call if you have fever", "advice or a precaution"),
        "Cough, high fever, and a rash.": ("high fever", ""),
        "Sprained wrist.": None,
    }
    one = study(FEVER, list(wanted))
    one.answers()
    assert one.quotes() == list(wanted.values())


@pytest.mark.parametrize("term", ["fall/fell", "fall OR fell", "fall, fell", '"fall" or fell*'])
def test_alternatives_are_taken_as_people_type_them(study, term):
    texts = ["She fell at night.", "He had a fall.", "Quiet night."]
    assert study(yes_no("Was there an incident?", term), texts).answers() == ["yes", "yes", "no"]


def test_a_word_of_the_question_is_found_within_a_longer_one(study):
    texts = ["Mild dextroscoliosis.", "No scoliosis.", "Scoliotic spine.", "Clear lungs."]
    assert study(yes_no("Is there scoliosis?"), texts).answers() == ["yes", "no", "yes", "no"]


def test_a_term_that_no_note_holds_is_named(study):
    texts = [f"Quiet night {number}." for number in range(250)] + ["Slipped; oedema."]
    one = study(yes_no("Did she fall?", "night", "slipped/tumbled", "oedema", "syncop"), texts)
    name = one.project.task_name
    assert missing_terms(one.project.store) == [
        f"No note has “tumbled” or “syncop”, of the terms for {name}."
    ]


def test_a_copy_of_a_reviewed_note_gets_its_answer(study):
    floor, advice = "Found on the floor beside the bed.", "Fall precautions in place."
    texts = [floor, floor, advice, advice, "She fell.", "Quiet night.", "Ate well."]
    one = study(yes_no("Did the patient fall?", "fall", "fell"), texts)
    one.review({0: "yes", 2: "no"})
    said = one.answers()
    assert [said[n] for n in (1, 3, 4, 5)] == ["yes", "no", "yes", "no"]


def test_terms_are_marked_as_words_stems_and_phrases():
    text = (
        "Straße: no PE. Open pelvis. Dextroscoliosis and NODULAR\nopacity; heart  failure, pT1bN0"
    )
    labels = (
        Label("yes", terms=("pe", "scolio", "nodul", "(", "spine")),
        Label("no", terms=("pT1",)),
    )
    marks = term_marks(Task("Is it?", labels, terms=("Heart failure",)), text)
    assert [(text[mark.start : mark.end], mark.label, mark.reason) for mark in marks] == [
        ("PE", 0, "denied"),
        ("Dextroscoliosis", 0, ""),
        ("NODULAR", 0, ""),
        ("heart  failure", None, ""),
        ("pT1bN0", 1, ""),
    ]


PIECES = ["ab", "no", "yes", "İß", "[x]", "[ ]", "+", "-", "(", ")", "0", "of the", *" \n\t.,:?|/"]


@given(st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(["", " "]))
def test_any_text_is_marked_only_at_its_terms(pieces, gap):
    text = gap.join(pieces)
    marks = term_marks(yes_no("Is there ab?", "ab"), text)
    assert all(text[mark.start : mark.end].startswith("ab") for mark in marks)
