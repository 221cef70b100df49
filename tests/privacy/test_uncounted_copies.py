"""A copy of the project's data exists only if the history counts it."""

import pytest

from robust_icl_tui.errors import ProjectError
from robust_icl_tui.store.log import Log
from robust_icl_tui.workflow.maintenance import history

COPIES = {
    "labels.csv": lambda project, path: project.export(path, with_text=True, force=True),
    "backup.db": lambda project, path: project.backup(path, force=True),
    "sample.csv": lambda project, path: project.audit(path, size=10, force=True),
    "card.csv": lambda project, path: project.report_card("good", path, force=True),
    "report.html": lambda project, path: project.report(path, force=True),
    "history.csv": lambda project, path: history.export(project.store, path, force=True),
}


def test_a_copy_that_cannot_be_logged_is_not_left_behind(project, tmp_path, monkeypatch):
    project.predict(committee=3, shots=6)
    append = Log.append

    def full(log, kind, /, **data):
        if kind in ("export", "backup"):
            raise ProjectError("The disk is full.")
        return append(log, kind, **data)

    monkeypatch.setattr(Log, "append", full)
    (other_disk := tmp_path / "other").mkdir()
    for name, write in COPIES.items():
        (earlier := other_disk / name).write_text("earlier")
        with pytest.raises(ProjectError, match="disk is full"):
            write(project, earlier)
        assert list(other_disk.iterdir()) == [earlier] and earlier.read_text() == "earlier"
        earlier.unlink()
