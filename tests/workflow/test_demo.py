from robust_icl_tui.prediction.values import value_model
from robust_icl_tui.progress import quiet
from robust_icl_tui.workflow.demo import open_demo, replay


def test_the_demo_keeps_its_reviews_in_a_project_of_its_own(tmp_path, monkeypatch, engine):
    monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("ROBUST_ICL_PROJECT", str(tmp_path / "mine.db"))
    monkeypatch.chdir(tmp_path)
    with open_demo(triage_only=True, engine=engine) as demo:
        result = replay(demo, quiet)
    assert (result.reviews, result.unseen) == (20, 60)
    with open_demo(triage_only=True, engine=engine) as demo:
        assert (demo.status()["notes"], demo.status()["reviewed"]) == (80, 20)
    with open_demo(triage_only=True, engine=engine, reset=True) as demo:
        assert demo.status()["pending"] == 80
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_a_demo_of_one_task_gains_the_findings_and_keeps_its_reviews(tmp_path, engine):
    with open_demo(tmp_path / "demo.db", triage_only=True, engine=engine) as demo:
        demo.review("M001", "Admin")
    for _ in range(2):
        with open_demo(tmp_path / "demo.db", engine=engine) as demo:
            assert [task.name for task in demo.codebook] == [
                "triage",
                "fever",
                "pain",
                "temperature",
                "onset",
            ]
            assert (demo.status()["notes"], demo.status()["reviewed"]) == (86, 1)


def test_the_demos_first_note_shows_a_converted_number_and_a_date(tmp_path, engine):
    with open_demo(tmp_path / "demo.db", engine=engine) as demo:
        stores = [demo.of_task(name).store for name in ("temperature", "onset")]
        found = [value_model(one).suggest(one, [1])[1].candidates[0] for one in stores]
    assert [one.answer.value for one in found] == ["102.56", "2025-03-09"]
