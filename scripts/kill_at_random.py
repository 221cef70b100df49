"""Kill imports, predictions and reviews at random moments, and check that nothing is lost.

Run it from the checkout, on Linux or macOS: `python -m scripts.kill_at_random`. The model is the
tests' fake one, so that kills land in the store's work. Every other project is encrypted.
"""

import argparse
import itertools
import multiprocessing
import random
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import robust_icl_tui.prediction.predictor  # noqa: F401  (once, and not in each victim)
from robust_icl_tui import Project
from robust_icl_tui.store import integrity
from tests import fakes

PHASES = ("import", "predict", "review")
BATCH = 40
LONGEST_WAIT = 0.25
KILLS_A_PROJECT = 6
Open = Callable[[], Project]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--kills-a-project", type=int, default=KILLS_A_PROJECT)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, totals = random.Random(options.seed), Counter[str]()
    for number, done in enumerate(range(0, options.kills, options.kills_a_project)):
        with tempfile.TemporaryDirectory() as folder:
            kills = min(options.kills_a_project, options.kills - done)
            totals += life_of_a_project(Path(folder), number, kills, rng)
    print(
        f"{options.kills} kills ({', '.join(f'{totals[phase]} in {phase}' for phase in PHASES)}). "
        f"None of {totals['reviews']:,} confirmed reviews and {totals['imports']:,} confirmed "
        "imports was lost; every file passed its check and resumed."
    )


def life_of_a_project(folder: Path, number: int, kills: int, rng: random.Random) -> Counter[str]:
    path, passphrase = folder / "project.db", "secret" if number % 2 else None
    with Project.create(path, "Which organ?", fakes.LABELS, passphrase=passphrase) as project:
        project.add_examples(fakes.examples_file(folder))
        project.add_notes(fakes.notes_file(folder, BATCH))
        project.configure(strategy=("ucb-ics", "auto")[number // 2 % 2], committee=3, shots=6)
    reopen = partial(Project, path, passphrase=passphrase, engine=fakes.FakeEngine())
    totals, notes, reviews = Counter[str](), BATCH, 0
    for phase in itertools.islice(itertools.cycle(PHASES), kills):
        confirmed = kill_during(phase, reopen, rng.uniform(0, LONGEST_WAIT))
        totals.update({phase: 1, f"{phase}s": confirmed})
        with reopen() as project:
            notes = check_notes(project, notes + BATCH * confirmed * (phase == "import"))
            reviews = check_reviews(project, reviews + confirmed * (phase == "review"))
            assert integrity.faults(project.store) == []
            done = project.predict(2)
            assert done.predicted + done.learned == 2 or not project.status()["pending"]
    return totals


def kill_during(phase: str, reopen: Open, seconds: float) -> int:
    """Gives the number of steps that the victim had confirmed."""
    context = multiprocessing.get_context("fork")
    heard, told = context.Pipe(duplex=False)
    victim = context.Process(target=work, args=(phase, reopen, told))
    victim.start()
    told.close()
    confirmed = heard.recv()
    time.sleep(seconds)
    victim.kill()
    victim.join()
    assert victim.exitcode == -signal.SIGKILL, "the victim failed by itself"
    with suppress(EOFError), heard:
        while True:
            confirmed = heard.recv()
    return int(confirmed)


def work(phase: str, reopen: Open, told: Connection) -> None:
    project = reopen()
    steps = {"import": importing, "predict": predicting, "review": reviewing}[phase](project)
    told.send(0)
    for done, _ in enumerate(steps, 1):
        told.send(done)


def importing(project: Project) -> Iterator[object]:
    for first in itertools.count(project.status()["notes"], BATCH):
        rows = [(f"n{n}", fakes.sentence(n % 3, n)) for n in range(first, first + BATCH)]
        file = fakes.write_csv(project.path.with_name("more.csv"), ("id", "text"), rows)
        yield project.add_notes(file)


def predicting(project: Project) -> Iterator[object]:
    for seed in itertools.count(project.settings.seed):
        yield project.predict(seed=seed)


def reviewing(project: Project) -> Iterator[None]:
    for number in itertools.count(project.store.db.value("SELECT count(*) FROM reviews")):
        place, label = verdict(number)
        yield project.review(f"n{place}", fakes.LABELS[label])


def verdict(number: int) -> tuple[int, int]:
    """Reviews go round the first notes, and each round changes the labels."""
    return number % BATCH, (number % BATCH + number // BATCH) % len(fakes.LABELS)


def check_notes(project: Project, confirmed: int) -> int:
    """The step that was cut short is there whole, or not at all."""
    notes = project.status()["notes"]
    assert notes in (confirmed, confirmed + BATCH), f"{notes} notes, of {confirmed} confirmed"
    return notes


def check_reviews(project: Project, confirmed: int) -> int:
    stored = project.store.db.rows("SELECT note_id - 1, label FROM reviews ORDER BY id")
    assert len(stored) in (confirmed, confirmed + 1), f"{len(stored)} of {confirmed} confirmed"
    assert stored == [verdict(number) for number in range(len(stored))]
    for place, label in dict(stored).items():
        assert project.note(f"n{place}").review_label == label
    return len(stored)


if __name__ == "__main__":
    main()
