"""Looking at a project file from outside, and running other processes on it."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SMALL = {"committee": 3, "shots": 6}


def tables(project):
    db = project.store.db
    names = db.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name: db.rows(f"SELECT * FROM {name}") for name in names}


def bytes_of(path):
    """The file and its companions, read by another process so that this one keeps its locks."""
    return subprocess.check_output(["cat", *sorted(path.parent.glob(f"{path.name}*"))])


def start(code, path, passphrase=None, *, before=()):
    """Run `code` in another process, with the project open as `project`."""
    preamble = (
        "import sys; from robust_icl_tui import Project; from tests import fakes\n"
        "project = Project(sys.argv[1], engine=fakes.FakeEngine())\n"
    )
    return subprocess.Popen(
        [*before, sys.executable, "-c", preamble + code, path],
        cwd=ROOT,
        env=os.environ | {"ROBUST_ICL_PASSPHRASE": passphrase or "", "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
