"""Erasure reaches every table that says anything of a note, in a project that uses them all."""

import pytest

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import yes_no
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.suggesting import refresh
from robust_icl_tui.progress import quiet
from robust_icl_tui.store import integrity
from robust_icl_tui.workflow import evidence, reviewing
from tests import fakes
from tests.store.helpers import SMALL, bytes_of, tables

NUMBERS_THAT_OUTLIVE = {"events", "steps", "frozen", "audit_units", "audits", "trust"}
"""As docs/privacy.md says."""
OF_NO_ONE_NOTE = {"_sqlite_migrations", "sqlite_sequence", "tasks", "wordings", "conditions"}
OF_NO_ONE_NOTE |= {"sources", "arms", "examples", "example_labels", "state", "task_state"}
DELETED_BY_NAME = {"notes", "texts", "prompts", "findings"}


def cascading(db, roots):
    """The tables whose rows are deleted with a row of one of these."""
    keys = db.rows(
        'SELECT m.name, k."table" FROM sqlite_master m, pragma_foreign_key_list(m.name) k '
        "WHERE type = 'table' AND on_delete = 'CASCADE'"
    )
    reached = roots | {child for child, parent in keys if parent in roots}
    return roots if reached == roots else cascading(db, reached)


def test_each_table_is_erased_with_a_note_or_is_known_to_hold_nothing_of_it(empty):
    erased = cascading(empty.store.db, DELETED_BY_NAME) - OF_NO_ONE_NOTE
    assert set(tables(empty)) - erased == NUMBERS_THAT_OUTLIVE | OF_NO_ONE_NOTE


@pytest.mark.parametrize("passphrase", [None, "a secret"])
def test_no_row_and_no_word_of_an_erased_note_is_left(tmp_path, engine, passphrase):
    tasks = [yes_no("rash", "Is there a rash?", ["rash"]), yes_no("cough", "Is there a cough?")]
    with Project.create(
        tmp_path / "p.db", codebook=tasks, passphrase=passphrase, engine=engine
    ) as project:
        row = ("zzid", "A zzword rash. No zzother cough.")
        project.add_notes(fakes.write_csv(tmp_path / "z.csv", ("id", "text"), [row]))
        project.add_notes(fakes.notes_file(tmp_path, 12))
        rash, note = project.of_task("rash"), project.note("zzid")
        reviewing.skip(rash.store, note.id)
        for one in project.each_task():
            for n in range(8):
                one.review(f"n{n}", "yes" if n % 3 == 2 else "no")
        project.predict(**SMALL)
        refresh(Scoring(rash.store, engine, quiet))
        rash.review("zzid", "yes")
        evidence.point(rash.store, note, (0, 14))
        rash.second_review(tmp_path / "ben.csv", reviewer="Ben")
        answer = fakes.write_csv(tmp_path / "a.csv", ("id", "review_label"), [("zzid", "no")])
        rash.add_reviews(answer, reviewer="Ben")
        rash.settle("zzid", "no", "zzreason")
        rash.finish(tmp_path / "next.csv", max_error=0.5)
        db = project.store.db

        def holding():
            columns = db.rows(
                "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c "
                "WHERE m.type = 'table' AND c.name IN ('note_id', 'text_id')"
            )
            ours = {"note_id": note.id, "text_id": note.text_id}
            return {t for t, c in columns if db.value(f"SELECT 1 FROM {t} WHERE {c} = ?", ours[c])}

        new = {"evidence", "pointers", "skips", "second_opinions", "stated"}
        assert holding() >= new
        assert project.erase(note="zzid").scrubbed
        assert holding() <= NUMBERS_THAT_OUTLIVE and integrity.faults(project.store) == []
        words = ("zzid", "zzword", "zzother", "zzreason")
        left = f"{tables(project)} {bytes_of(project.path)} {project.history()}"
        assert [word for word in words if word in left] == []
        project.predict()
        assert project.status()["pending"] == 0
