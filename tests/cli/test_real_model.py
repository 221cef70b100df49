"""The commands from end to end, in a process of their own, on the real smollm2-135m."""

import json
import subprocess
import sys

from robust_icl_tui import paths
from tests import fakes


def test_the_demos_files_go_through_every_step(real_model, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "robust_icl_tui", "--threads", "1", *map(str, arguments)]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, check=True
        ).stdout

    data = paths.demo_data()
    key = {row["id"]: row["review_label"] for row in fakes.read_csv(data / "answer-key.csv")}
    run("init", "--task", data / "task.toml", "--model", real_model)
    run("add-examples", data / "examples.csv")
    run("add-notes", data / "notes.csv")
    run("add-reviews", fakes.write_csv(tmp_path / "r.csv", ("id", "label"), list(key.items())[:20]))
    run("predict", "--limit", 40, "--committee", 2, "--shots", 5)
    run("export", "labels.csv", "--status", "predicted")

    sources = sorted(json.loads(run("sources", "--json")), key=lambda source: -source["trust"])
    assert (sources[0]["name"], sources[-1]["name"]) == ("Northgate", "Eastfield")
    assert sum(source["rewarded"] for source in sources) >= 20
    rows = fakes.read_csv(tmp_path / "labels.csv")
    assert len(rows) == 20
    assert sum(row["label"] == key[row["id"]] for row in rows) >= 15
