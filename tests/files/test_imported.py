"""What a file's own system says of its notes and labels, once they meet a project."""

import json

from robust_icl_tui import Project


def test_a_deleted_version_does_not_rival_the_note_that_stands(tmp_path, saved):
    rows = "note_id,line,note_status,text\n1,1,Deleted,Fell.\n1,1,Signed,No\n1,2,Signed,fall.\n"
    with Project.create(tmp_path / "a.db", "Fall?", ["yes", "no"]) as project:
        project.add_notes(saved(rows))
        assert project.note("1").text.body == "No fall."


def test_a_later_file_names_the_earlier_notes_that_it_withdraws(tmp_path, saved):
    link = {"code": "replaces", "target": {"reference": "DocumentReference/b"}}
    newer = {
        "resourceType": "DocumentReference",
        "id": "c",
        "relatesTo": [link],
        "conclusion": "Well.",
    }
    with Project.create(tmp_path / "a.db", "Fall?", ["yes", "no"]) as project:
        project.add_notes(saved("id,text\na,Fell.\nb,Slipped.\n"))
        later = (
            saved("id,deleted,text\na,1,Fell.\nz,0,Other.\n"),
            saved(json.dumps(newer), "a.json"),
        )
        first, second = project.add_notes(*later)
    assert "still count: a." in first.remarks[0] and "still count: b." in second.remarks[0]


def test_a_tasks_own_labels_may_be_leaves_or_have_brackets(tmp_path, saved):
    rows = [
        {"text": "a", "label": {"taxonomy": [["Event", "Fall"]]}},
        {"text": "b", "label": "[unsure]"},
    ]
    with Project.create(tmp_path / "a.db", "Which?", ["Fall", "[unsure]"]) as project:
        [imported] = project.add_examples(saved("\n".join(map(json.dumps, rows)), "a.jsonl"))
        assert (imported.added, project.task.names) == (2, ("Fall", "[unsure]"))
