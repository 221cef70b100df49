import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest

from robust_icl_tui import Project
from robust_icl_tui.errors import ProjectError
from robust_icl_tui.store import connection, files


def test_a_windows_share_has_a_uri_that_sqlite_accepts(tmp_path):
    share = PureWindowsPath(r"\\server\share\my study.db")
    assert connection.uri(share) == "file:////server/share/my%20study.db"
    assert connection.uri(PureWindowsPath(r"C:\a#b.db")) == "file:///C:/a%23b.db"
    assert "network share" in files.place_warning(share)
    # Linux takes two leading slashes for one, so the same form can be opened here.
    path = tmp_path / "100% naïve?#.db"
    with closing(sqlite3.connect(connection.uri(PureWindowsPath(f"/{path}")), uri=True)) as db:
        db.execute("CREATE TABLE t (id)")
    assert path.exists()


@pytest.mark.parametrize("folder", ["OneDrive - NHS", "Dropbox", "Library/Mobile Documents"])
def test_a_project_in_a_synced_folder_opens_with_a_warning(tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True)
    with Project.create(tmp_path / folder / "p.db", "Which?") as project:
        [warning] = project.store.db.warnings
    assert "synced" in warning


def test_the_nearest_mount_decides_whether_a_place_is_a_share(monkeypatch):
    kinds = {"/": "ext4", "/mnt/ward": "cifs", "/mnt/ward/local": "ext4"}
    mounts = [SimpleNamespace(mountpoint=point, fstype=kind) for point, kind in kinds.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    assert "network share" in files.place_warning(Path("/mnt/ward/study/p.db"))
    for local in ("/mnt/ward/local/p.db", "/mnt/wards/p.db", "/home/Boxer/Dropbox.db"):
        assert files.place_warning(Path(local)) == ""


@pytest.mark.parametrize("passphrase", [None])
def test_an_old_sqlite_is_named_as_the_cause(empty, reopen, tmp_path, monkeypatch):
    empty.close()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    for use in (lambda: reopen(empty.path), lambda: Project.create(tmp_path / "new.db", "Which?")):
        with pytest.raises(ProjectError, match=r"SQLite 3\.34\.1, and projects need 3\.37"):
            use()
    assert list(tmp_path.iterdir()) == [empty.path]
