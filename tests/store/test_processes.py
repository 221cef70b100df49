from robust_icl_tui.store import integrity
from tests import fakes
from tests.store.helpers import SMALL, start


def test_predicting_beside_reviewing_never_rewards_a_pull_twice(project, passphrase):
    project.configure(strategy="ucb")
    predicting = "print(flush=True)\nwhile project.status()['reviewed'] < 40: project.predict()"
    with start(predicting, project.path, passphrase) as other:
        other.stdout.readline()
        for id in (f"n{n}" for n in range(40)):
            project.predict(2)
            project.review(id, fakes.truth(id))
        assert other.wait(60) == 0
    project.predict()
    assert sum(source.pulls for source in project.sources()) == 40
    assert sum(source.rewarded for source in project.sources()) == 40
    assert integrity.faults(project.store) == []


def test_a_backup_made_during_writes_is_one_whole_state(project, passphrase, reopen, tmp_path):
    project.predict(**SMALL)
    reviewing = (
        "while True:\n"
        "    with project.store.write():\n"
        "        for n in range(40): project.review(f'n{n}', 'Heart')\n"
        "    print(flush=True)\n"
    )
    with start(reviewing, project.path, passphrase) as other:
        other.stdout.readline()
        project.backup(tmp_path / "copy.db")
        assert other.poll() is None
        other.kill()
    with reopen(tmp_path / "copy.db") as copy:
        assert copy.store.db.passphrase == passphrase
        assert copy.status()["reviewed"] == 40
        assert copy.store.db.value("SELECT count(*) % 40 FROM reviews") == 0
        assert integrity.faults(copy.store) == []
