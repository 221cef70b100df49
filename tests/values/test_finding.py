import random

import pytest

from robust_icl_tui.codebook.answers import NOT_STATED, STATED, Answer
from tests import fakes
from tests.values.conftest import CODEBOOK, clinic_note, suggest


def right(project, name, numbers):
    own = project.of_task(name)
    return sum(own.note(f"n{n}").suggested_value == clinic_note(n)[1][name] for n in numbers)


@pytest.mark.parametrize("name", ["weight", "fall"])
def test_reviewed_values_alone_teach_which_mention_answers(clinic, name):
    suggest(clinic)
    assert right(clinic, name, range(10, 40)) == 0
    assert max(clinic.of_task(name).note(f"n{n}").confidence for n in range(40)) < 0.95
    for n in range(10):
        clinic.of_task(name).review(f"n{n}", clinic_note(n)[1][name])
    suggest(clinic)
    assert right(clinic, name, range(10, 40)) == 30


def test_a_suggestion_has_its_mention_and_the_next_best(new_project):
    text = (
        "Seen in clinic. Her weight is 154 lb, down from 80 kg. Takes 500 mg daily. Height 1.6 m."
    )
    project = new_project(CODEBOOK[:1], [("a", text), ("b", "Seen in clinic, and well.")])
    suggest(project)
    note = project.note("a")
    assert [one.answer.value for one in note.candidates] == ["69.85", "80", None]
    [(start, end)] = note.candidates[0].spans
    assert (text[start:end], note.answer) == ("154 lb", Answer(STATED, "69.85"))
    assert note.confidence == pytest.approx(note.candidates[0].probability, abs=1e-4)
    assert sum(one.probability for one in note.candidates) <= 1
    [sentence] = note.candidates[0].sentences(text)
    assert text[slice(*sentence)].endswith(
        "Her weight is 154 lb, down from 80 kg. Takes 500 mg daily."
    )
    assert project.evidence(note).quotes == ((start, end),)
    assert project.note("b").answer == Answer(NOT_STATED)


def test_a_sum_over_specimens_is_offered_with_its_parts_and_can_be_learned(new_project):
    def report(n):
        counts = random.Random(n).sample(range(2, 15), 3)
        lines = (
            f"{at}. Station {at}: lymph nodes, no tumour (0/{k})."
            for at, k in zip("ABC", counts, strict=True)
        )
        return " ".join(lines), counts

    book = [("nodes", "How many lymph nodes were examined?", "number", "nodes")]
    project = new_project(book, [(f"n{n}", report(n)[0]) for n in range(12)])
    for n in range(6):
        project.review(f"n{n}", str(sum(report(n)[1])))
    suggest(project)
    text, counts = report(9)
    best = project.note("n9").candidates[0]
    assert (best.answer.value, best.remark) == (str(sum(counts)), " + ".join(map(str, counts)))
    assert [text[start:end] for start, end in best.spans] == [f"0/{k}" for k in counts]


def test_an_ambiguous_date_follows_the_projects_order_or_is_marked(new_project):
    unclear = [("a", "She had a fall on 03/04/2024.")]
    alone = new_project(CODEBOOK[1:], unclear)
    suggest(alone)
    first, second = alone.note("a").candidates[:2]
    assert {first.answer.value, second.answer.value} == {"2024-04-03", "2024-03-04"}
    assert first.probability < 0.6 and "swapped" in first.remark

    british = new_project(CODEBOOK[1:], unclear + [(n, f"Seen {n}/05/2024.") for n in (13, 14, 15)])
    suggest(british)
    assert [one.answer.value for one in british.note("a").candidates] == ["2024-04-03", None]
    assert british.note("a").candidates[0].remark == ""


def test_a_missing_year_is_that_of_each_notes_own_date(new_project):
    notes = [
        (id, "Had a fall on 28 Dec.", day) for id, day in (("a", "2021-01-05"), ("b", "2023-12-30"))
    ]
    project = new_project(CODEBOOK[1:], notes, ("id", "text", "date"))
    suggest(project)
    assert [project.note(id).suggested_value for id in "ab"] == ["2020-12-28", "2023-12-28"]


def test_sources_earn_trust_on_their_values(clinic, tmp_path):
    def target(text):
        return text.partition("Target weight ")[2].partition(" kg")[0]

    rows = [(n, *clinic_note(n)) for n in range(100, 190)]
    rows = [
        (n, text, target(text) if n % 3 else truth["weight"], ("ward", "coder", "clerk")[n % 3])
        for n, text, truth in rows
    ]
    weight = clinic.of_task("weight")
    weight.add_examples(
        fakes.write_csv(tmp_path / "e.csv", ("id", "text", "label", "source"), rows)
    )
    for n in range(5):
        weight.review(f"n{n}", clinic_note(n)[1]["weight"])
    suggest(clinic)
    trust = {one.name: one.trust for one in weight.sources()}
    assert trust["ward"] > 0.9 and max(trust["coder"], trust["clerk"]) < 0.1
    assert right(clinic, "weight", range(10, 40)) == 30

    weight.report_card("coder", tmp_path / "card.csv")
    id, given, likely = (tmp_path / "card.csv").read_text().splitlines()[1].split(",")[:3]
    text, truth = clinic_note(int(id.strip('"')))
    assert (float(given.strip('"')), likely.strip('"')) == (float(target(text)), truth["weight"])


def test_a_copy_of_a_reviewed_note_gets_its_value_and_with_the_same_day_its_date(new_project):
    days = {"a": "2024-03-05", "b": "2024-03-05", "c": "2024-04-05"}
    notes = [
        (id, "Weight 70 kg, less 2 for the cast. Had a fall yesterday.", days[id]) for id in days
    ]
    project = new_project(CODEBOOK, notes, ("id", "text", "date"))
    weight, fall = project.each_task()
    weight.review("a", 68)
    fall.review("a", "2024-03-03")
    suggest(project)
    assert [weight.note(id).answer.value for id in "bc"] == ["68", "68"]
    assert fall.note("b").answer.value == "2024-03-03" != fall.note("c").answer.value


def test_a_dash_is_a_minus_sign_before_a_score_and_not_before_a_size(new_project):
    book = [
        ("t_score", "What is the T-score?", "number", "SD"),
        ("size", "How big?", "number", "mm"),
    ]
    project = new_project(book, [("a", "Hip T-score -2.5. Lesion size: -1.5 cm.")])
    suggest(project)
    assert [one.note("a").answer.value for one in project.each_task()] == ["-2.5", "15"]


def test_pages_of_results_do_not_hide_the_value(new_project):
    pages = " ".join(f"Result {n % 390 + 1}.5;" for n in range(9000))
    notes = [(n, f"{pages} Weight {70 + n} kg. {pages[:500]}") for n in range(4)]
    project = new_project(CODEBOOK[:1], notes)
    project.review("0", 70)
    suggest(project)
    assert [project.note(id).answer.value for id in "123"] == ["71", "72", "73"]


def test_an_undo_takes_back_what_a_review_taught(clinic):
    weight = clinic.of_task("weight")
    suggest(clinic)
    before = weight.note("n9").candidates
    weight.review("n0", clinic_note(0)[1]["weight"])
    suggest(clinic)
    assert weight.note("n9").candidates != before
    assert weight.undo() == "n0"
    suggest(clinic)
    assert (weight.note("n9").candidates, weight.note("n0").reviewed) == (before, None)
