import json
import shutil
import sqlite3
from contextlib import closing

from robust_icl_tui import Project
from robust_icl_tui.prediction.staleness import adopt
from tests import fakes
from tests.store.helpers import ROOT

HASH = "a" * 64


def test_predictions_of_format_2_stand_under_the_models_plain_hash(tmp_path):
    """Format 2 wrote "+2" after the hash of Mistral, Phi, Gemma and others."""
    copy = shutil.copy(ROOT / "tests" / "fixtures" / "format-2.db", tmp_path)
    with closing(sqlite3.connect(copy)) as db, db:
        marked = f"{HASH}+2"
        for table in ("scores", "model_states", "predictions"):
            db.execute(f"UPDATE {table} SET model = ? WHERE model != ''", [marked])
        db.execute("UPDATE state SET value = ? WHERE key = 'fingerprint'", [json.dumps(marked)])
        [(scores,)] = db.execute("SELECT count(*) FROM scores")
    with Project(copy, engine=fakes.FakeEngine(HASH)) as project:
        store, before = project.store, project.status()
        adopt(store, HASH)
        assert project.status() == before
        assert not any(entry.what.endswith(HASH[:12]) for entry in project.history())
        assert store.db.value("SELECT count(*) FROM scores WHERE model = ?", HASH) == scores > 0
