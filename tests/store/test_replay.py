import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from robust_icl_tui import Project
from robust_icl_tui.store import integrity
from robust_icl_tui.store.integrity import replay_arms
from robust_icl_tui.workflow.maintenance import erasing
from tests import fakes
from tests.store.helpers import SMALL

NOTES = st.sampled_from([f"n{n}" for n in range(6)])
REVIEW = st.tuples(st.just("review"), NOTES, st.sampled_from([*fakes.LABELS, None]))
STEP = st.one_of(
    REVIEW,
    REVIEW,
    st.tuples(st.just("predict"), st.integers(1, 8)),
    st.tuples(st.just("undo")),
    st.tuples(st.sampled_from(["exclude", "include"]), st.just("bad")),
    st.tuples(st.just("check_example"), st.just("bad"), st.just("e1"), st.just("Lung")),
    st.tuples(st.just("erase"), NOTES),
)


def trust(project):
    project.predict(0, strategy="auto")
    rows = project.store.sources.all()
    return [end for row in rows if not row.excluded for end in (row.trust, row.low, row.high)]


@pytest.mark.parametrize("passphrase", [None])
@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["auto", "ucb", "ucb-ics"]), st.lists(STEP, min_size=8, max_size=16))
def test_any_run_leaves_what_the_log_and_the_surviving_reviews_give(project, strategy, steps):
    project.close()

    def copy(name):
        path = shutil.copy(project.path, project.path.with_name(name))
        return Project(path, engine=fakes.FakeEngine())

    with copy("lived.db") as lived, copy("fresh.db") as fresh:
        lived.predict(6, strategy=strategy, **SMALL)
        verdicts = []  # kept apart from the store, to say which reviews should survive
        for verb, *arguments in steps:
            if verb in ("review", "erase") and not lived.store.notes.find(arguments[0]):
                continue
            if verb == "erase":
                for one in (lived, fresh):
                    erasing.erase(one.store, erasing.Target(note=arguments[0]))
                verdicts = [verdict for verdict in verdicts if verdict[0] != arguments[0]]
            elif verb == "review":
                if arguments[1] or lived.note(arguments[0]).suggestion is not None:
                    lived.review(*arguments)
                    verdicts.append(arguments)
            elif verb == "undo":
                assert lived.undo() == (verdicts.pop()[0] if verdicts else None)
            else:
                for one in (lived,) if verb == "predict" else (lived, fresh):
                    getattr(one, verb)(*arguments)
            rows = lived.store.sources.all()
            arms = {row.id: (row.pulls, row.rewarded, row.reward) for row in rows if row.pulls}
            assert arms == replay_arms(lived.store.log)

        for place, (id, label) in enumerate(verdicts):
            if label and id not in dict(verdicts[place + 1 :]):
                fresh.review(id, label)
        fresh.configure(**SMALL)
        assert trust(lived) == pytest.approx(trust(fresh), abs=1e-9)
        assert integrity.faults(lived.store) == []
