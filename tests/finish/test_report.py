import html
import re

import pytest

from robust_icl_tui.codebook.task import Label, Task
from tests import fakes


def report(project):
    path = project.path.with_name("report.html")
    project.report(path, force=True)
    page = path.read_text("utf-8")
    assert "visit" not in page and "<script" not in page
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page)).split())


def test_the_methods_tell_what_happened_and_claim_nothing_before_the_end(study, project):
    project.review("n0", fakes.truth("n0"))
    study.to_audit(find="Skin", sensitivity=0.8)
    assert "nothing is claimed" in report(project)
    [outcome] = study.to_end().tasks
    flow, told = outcome.flow, report(project)
    for words in (
        "It was “Which organ?”",
        f"In all, {flow.ranked + flow.drawn} notes were read, by 1 reviewer",
        f"Outside the random sample, {flow.ranked} notes served to teach",
        f"a simple random sample of {flow.drawn} was read with the suggestions hidden",
        outcome.claim,
        f"{flow.frozen} unread, with their answers frozen {flow.drawn} drawn at random",
        f"{flow.unread} accepted unread",
        "Table 1. Characteristics of 150 notes",
        "The sample, against the frozen labels",
    ):
        assert words in told
    # No draw was a miss, which does not show that none is left.
    assert re.search(r"Skin 50 \d+\.\d–100\.0% ", told)


@pytest.mark.parametrize("voted", [0, 30])
def test_the_methods_say_what_gave_the_answers(study, project, voted):
    labels = (Label("Heart", terms=("angina",)), Label("Lung"), Label("Skin"))
    project.change_task(Task("Which organ?", labels))
    project.predict(limit=voted, early_stop=False, committee=1)
    project.audit(study.file, size=20, use_model=False)
    study.answer()
    issued, told = project.certify(0.3).certificate, project.methods()
    assert "search terms: angina" in told and "statistical models" in told
    assert bool(issued.model_hash) == ("SHA-256" in report(project)) == bool(voted)
    voted = sum(bool(project.store.predictions.votes(n)) for n in range(1, 151))
    assert (f"voted on {voted} of the 150" if voted else "No language model voted") in told


def test_the_report_covers_every_task(project):
    project.store.add_task("urgent", Task("<script>Urgent?", (Label("yes"), Label("no"))))
    told = report(project)
    assert "2 questions about 150 notes" in told
    assert "Which organ?" in told and "<script>Urgent?" in told
    assert told.count("We used robust-icl-tui") == 1


@pytest.mark.parametrize("stage", ["no notes", "no audit", "unanswered", "all read"])
def test_the_report_at_every_stage(stage, empty, tmp_path):
    if stage != "no notes":
        empty.add_notes(fakes.notes_file(tmp_path, 12))
    if stage in ("unanswered", "all read"):
        empty.audit(tmp_path / "a.csv", size=99)
    if stage == "all read":
        empty.add_reviews(fakes.reviews_file(tmp_path, 12))
    told = report(empty)
    assert ("No blind audit was completed" in told) == (stage in ("no audit", "unanswered"))
    assert ("Every one of the 12 notes" in told) == (stage == "all read")
