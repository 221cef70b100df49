import html
import re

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
    assert "nothing is claimed" in report(project) and "Prevalence" not in report(project)
    [outcome] = study.to_end().tasks
    flow, told = outcome.flow, report(project)
    for words in (
        "The question was “Which organ?”",
        "1 note was read before a goal was set",
        f"{flow.ranked} notes were read outside any audit; the notes likeliest to be “Skin”",
        f"{flow.drawn} were drawn at random without replacement and labelled with the predictions",
        outcome.claim,
        "sensitivity 100.0% (95% interval",
        "prevalence 33.3%",
        f"{flow.frozen} unread, with their labels frozen {flow.drawn} drawn at random",
        f"{flow.unread} accepted unread",
    ):
        assert words in told
    assert "Cohen" not in told and "There is none yet" not in told


def test_the_report_covers_every_task(project):
    project.store.add_task("urgent", Task("<script>Urgent?", (Label("yes"), Label("no"))))
    told = report(project)
    assert "2 questions about 150 notes" in told
    assert "Which organ?" in told and "<script>Urgent?" in told
    assert told.count("We used robust-icl-tui") == 2
