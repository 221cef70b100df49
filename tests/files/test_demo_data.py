import re
from collections import Counter

from robust_icl_tui.files.columns import Columns
from robust_icl_tui.files.reading import read_table
from robust_icl_tui.files.records import read_records
from robust_icl_tui.files.task_file import read_task
from robust_icl_tui.paths import demo_data

DATA = demo_data()


def records(name, kind):
    result = read_records(DATA / name, kind, Columns())
    assert (result.refused, result.blank) == ([], 0)
    return result.records


def true_labels():
    key = [row.cells for row in read_table(DATA / "example-key.csv").rows]
    examples = records("examples.csv", "examples")
    assert [(row["id"], row["source"]) for row in key] == [(e.id, e.source) for e in examples]
    return [(example, row["label"]) for example, row in zip(examples, key, strict=True)]


def test_every_note_has_an_answer_and_the_labels_are_balanced():
    answers = records("answer-key.csv", "reviews")
    assert [a.id for a in answers] == [note.id for note in records("notes.csv", "notes")]
    names = read_task(DATA / "task.toml").names
    assert Counter(a.label for a in answers) == dict.fromkeys(names, 16)


def test_examples_use_the_tasks_labels():
    used = {label for example, true in true_labels() for label in (example.label, true)}
    assert used == set(read_task(DATA / "task.toml").names)


def test_no_text_or_id_appears_twice():
    rows = records("examples.csv", "examples") + records("notes.csv", "notes")
    assert len({row.text.digest for row in rows}) == len({row.id for row in rows}) == 240


def test_sources_are_as_good_as_the_readme_says():
    pairs = true_labels()
    stated = re.findall(r"\| (\w+) \| (\d+) \|", (DATA / "README.md").read_text("utf-8"))
    right = Counter(example.source for example, true in pairs if example.label == true)
    assert right == {source: int(count) for source, count in stated}
    assert Counter(example.source for example, _ in pairs) == dict.fromkeys(right, 40)
    given = {e.label for e, true in pairs if (e.source, true) == ("Hillcrest", "Same-day visit")}
    assert given == {"Routine appointment"}
