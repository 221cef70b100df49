import json

from robust_icl_tui.bench.product import finish_budget
from tests import fakes


def test_a_budget_is_measured_beside_as_many_random_notes(tmp_path, engine):
    header = ("name", "question", "type", "terms")
    asked = [("heart", "Heart?", "", "|".join(fakes.WORDS[0])), ("age", "Age?", "number", "")]
    fakes.write_csv(tmp_path / "codebook.csv", header, asked)
    notes = (
        {"id": n, "text": fakes.sentence(n % 3, n), "answers": {"heart": "no" if n % 3 else "yes"}}
        for n in range(150)
    )
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, notes)))
    [run] = finish_budget.play(finish_budget.form_study(tmp_path, 0), engine, 0, 40)
    assert (run["share"], run["read"], run["held"]) == ("heart", 40, 1)
    assert run["width"] < 0.7 and run["f1"] > 0.95
    assert [row["share"] for row in finish_budget.summary([run])] == ["heart", "all"]
