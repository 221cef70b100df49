"""The processor time of the first suggestions for ten numbers and dates, beside ten yes/no tasks.

python -m scripts.time_values --notes 5000 FOLDER...

Each folder has a `notes.jsonl`. The notes are repeated, each with a mark, to make up the count.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from robust_icl_tui import Project
from robust_icl_tui.codebook.named_task import NamedTask, yes_no
from robust_icl_tui.codebook.task import Task
from robust_icl_tui.prediction.scoring import Scoring
from robust_icl_tui.prediction.suggesting import refresh
from robust_icl_tui.progress import quiet
from tests.fakes import FakeEngine

FINDINGS = "fever pain rash cough nausea tumour invasion margin necrosis admitted"
NUMBERS = {
    "age": "years",
    "weight": "kg",
    "sodium": "mmol/L",
    "creatinine": "mg/dL",
    "temperature": "°C",
    "size": "mm",
    "examined": "nodes",
    "positive": "nodes",
}
YES_NO = [yes_no(word, f"Is there any {word}?", [word]) for word in FINDINGS.split()]
VALUES = [
    *(NamedTask(k, Task(f"What is the {k}?", type="number", unit=u)) for k, u in NUMBERS.items()),
    *(NamedTask(k, Task(f"When was the {k}?", type="date")) for k in ("onset", "admission")),
]


def seconds(tasks: Sequence[NamedTask], notes: Path, path: Path) -> tuple[float, float]:
    """For all the tasks' first suggestions, and for one task's after a review."""
    engine = FakeEngine()  # it is never asked anything
    with Project.create(path, codebook=tasks, engine=engine) as project:
        project.add_notes(notes)
        views, times = project.each_task(), [time.process_time()]
        for one in views:
            refresh(Scoring(one.store, engine, quiet), embed=False)
        times.append(time.process_time())
        for one in views:
            one.review("0", one.task.names[1])
            refresh(Scoring(one.store, engine, quiet), embed=False)
        return times[1] - times[0], (time.process_time() - times[1]) / len(views)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--notes", type=int, default=5000)
    given = parser.parse_args()
    lines = (one for own in given.folders for one in (own / "notes.jsonl").open(encoding="utf-8"))
    texts = islice(cycle(json.loads(one)["text"] for one in lines), given.notes)
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder, "notes.jsonl")
        rows = ({"id": str(at), "text": f"{text}\nCopy c{at}."} for at, text in enumerate(texts))
        notes.write_text("\n".join(map(json.dumps, rows)), "utf-8")
        labels = seconds(YES_NO, notes, Path(folder, "labels.db"))
        values = seconds(VALUES, notes, Path(folder, "values.db"))
    for at, name in enumerate(("First suggestions", "One refit")):
        print(
            f"{name}: yes/no {labels[at]:.1f} s, values {values[at]:.1f} s, "
            f"ratio {values[at] / labels[at]:.2f}"
        )


if __name__ == "__main__":
    main()
