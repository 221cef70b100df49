"""Write a project of the current format, with every table filled, for later releases to open.

Run it from the checkout when a format is released: `python -m scripts.make_fixture`. It never
replaces a fixture. The notes are generated, and the model is the tests' fake one.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

from robust_icl_tui import Project, Task
from robust_icl_tui.codebook.named_task import Condition, NamedTask, Rules, yes_no
from robust_icl_tui.store.migrations import migrations
from robust_icl_tui.workflow import evidence, reviewing
from robust_icl_tui.workflow.codebook import sheet
from robust_icl_tui.workflow.maintenance import erasing
from tests import fakes

FOLDER = Path(__file__).parent.parent / "tests" / "fixtures"
PASSPHRASE = "fixture"


def main() -> None:
    path = FOLDER / f"format-{len(migrations._migrations)}.db"
    opening = {"engine": fakes.FakeEngine(), "reviewer": "tester"}
    with Project.create(path, "Which organ?", fakes.LABELS, **opening) as project:
        with tempfile.TemporaryDirectory() as inputs:
            fill(project, Path(inputs))
            fill_codebook(project, Path(inputs))
            fill_values(project, Path(inputs))
        project.backup(encrypted := path.with_stem(f"{path.stem}-encrypted"))
    with Project(encrypted, **opening) as project:
        project.encrypt(PASSPHRASE)
    print(f"Wrote {path} and {encrypted.name}.")


def fill(project: Project, inputs: Path) -> None:
    store = project.store
    project.add_examples(fakes.examples_file(inputs))
    project.add_notes(fakes.notes_file(inputs, 80), group_column="patient")
    project.add_reviews(fakes.reviews_file(inputs, 20))
    erasing.erase(store, erasing.Target(note="n79"))
    project.check_example("bad", "e0", "Heart")
    project.check_example("good", "e1", None, drop=True)
    project.predict(committee=3, shots=6)
    project.review("n20", None)
    project.review("n21", "Skin")
    project.undo()
    reviewing.skip(store, project.note("n22").id)
    store.notes.annotate(project.note("n23").id, True, "Ask again – naïve 🫀")
    project.predict()
    project.audit(inputs / "audit.csv", size=40)
    answers = [(row["id"], fakes.truth(row["id"])) for row in fakes.read_csv(inputs / "audit.csv")]
    project.add_reviews(fakes.write_csv(inputs / "answers.csv", ("id", "review_label"), answers))
    assert project.certify(0.3).certificate


def fill_codebook(project: Project, inputs: Path) -> None:
    """A task with a settled second opinion and an audit under way, and one that depends on it."""
    rash, severe = yes_no("rash", "Is there a rash?", ["rash"]), yes_no("severe", "Is it severe?")
    severe = replace(severe, rules=Rules(only_if=Condition("rash", ("yes",))))
    project.change_codebook([*project.codebook, rash, severe])
    one = project.of_task("rash")
    sheet.skip(project.store, project.note("n1").id)
    while not (
        step := one.finish(inputs / "next.csv", max_error=0.2, size=10, use_model=False, force=True)
    ).is_audit:
        assert not step.done
        _answer_rash(one, inputs / "next.csv")
    _answer_rash(one, inputs / "next.csv", 3)
    evidence.point(one.store, one.note("n2"), (0, 10))
    one.second_review(inputs / "second.csv", size=5, reviewer="second")
    ids = [row["id"] for row in fakes.read_csv(inputs / "second.csv")]
    answers = fakes.write_csv(inputs / "b.csv", ("id", "review_label"), [(id, "yes") for id in ids])
    one.add_reviews(answers, reviewer="second")
    one.settle(next(id for id in ids if one.note(id).label), "no", "Only a mole")


def fill_values(project: Project, inputs: Path) -> None:
    """A number with a budget's sample half read, and a note whose date was corrected."""
    visit = NamedTask("visit", Task("Which visit is it?", type="number", tolerance="1"))
    project.change_codebook([*project.codebook, visit])
    one, path = project.of_task("visit"), inputs / "visits.csv"
    for _ in range(2):
        one.finish(path, budget=30, use_model=False)
        for row in fakes.read_csv(path)[:10]:
            one.review(row["id"], row["id"][1:])
    corrected = [("n5", fakes.sentence(2, 5), "P5", "2024-02-01")]
    project.add_notes(
        fakes.write_csv(inputs / "c.csv", ("id", "text", "patient", "date"), corrected)
    )


def _answer_rash(project: Project, path: Path, most: int | None = None) -> None:
    rows = [(row["id"], "yes" if "rash" in row["text"] else "no") for row in fakes.read_csv(path)]
    project.add_reviews(fakes.write_csv(path, ("id", "review_label"), rows[:most]))


if __name__ == "__main__":
    main()
