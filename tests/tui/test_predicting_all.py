import threading

from robust_icl_tui.tui.activity import Activity
from robust_icl_tui.tui.review.status import doing
from robust_icl_tui.workflow.workers import PredictingAll, Working


def test_the_status_says_what_is_being_done_and_for_how_long():
    activity = Activity(predicting_all=True)
    activity.hear(Working("Loading the model"))
    assert doing(activity) == "Predicting all · Loading the model…"
    activity.hear(PredictingAll(10, 30, 120))
    assert doing(activity) == "Predicting all: 25%, 2 min left"
    activity.hear(PredictingAll(40, 0, None))
    activity.hear(Working("The model is reading", 31, 1031, 4500))
    assert doing(activity) == "The model is reading: 31 of 1,031 notes, 1 h 15 min left"
    activity.hear(Working(""))
    assert doing(activity) == "Ready"


async def test_the_banner_ends_with_the_run(drive, project, engine):
    gate, score = threading.Event(), engine.score
    engine.score = lambda jobs, **how: gate.wait(20) and score(jobs, **how)
    async with drive(project) as ui:
        await ui.press("b")
        await ui.sees("Press b to stop")
        gate.set()
        await ui.until(lambda: not ui.app.activity.predicting_all)
        await ui.until(lambda: "Press b to stop" not in ui.text)
    assert project.status()["pending"] == 0
