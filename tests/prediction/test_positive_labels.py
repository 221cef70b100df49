import pytest

from robust_icl_tui.codebook.named_task import yes_no
from robust_icl_tui.prediction.positive_labels import question_words, sought_labels


@pytest.mark.parametrize(
    ("question", "label"),
    [
        ("Is the report normal?", "no"),
        ("Were both kidneys UNREMARKABLE", "no"),
        ("Is the report abnormal?", "yes"),
        ("Is the ECG not normal?", "yes"),
        ("Is the creatinine back to normal?", "yes"),
        ("Is there normal pressure hydrocephalus?", "yes"),
        ("Is the tumour triple negative?", "yes"),
    ],
)
def test_the_label_that_one_sentence_decides_is_sought(question, label):
    task = yes_no("task", question).task
    assert sought_labels(task) == [task.find(label)]


def test_normal_does_not_point_to_the_abnormal_sentence():
    task = yes_no("heart", "Is the heart normal?").task
    assert question_words(task, task.find("no")) == ["heart"]
