import pytest

from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.errors import InputError
from robust_icl_tui.files.task_file import read_task


def test_labels_are_strings_or_tables(saved):
    path = saved(
        '\ufeffquestion = "Fall?"\r\nlabels = ["No", '
        '{name = "Yes", description = "fell", aliases = ["Y"], any_part = true, share = 0.1}]',
        "task.toml",
    )
    assert read_task(path) == Task("Fall?", (Label("No"), Label("Yes", "fell", ("Y",), True, 0.1)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('labels = ["A"]', "no question"),
        ('question = "Q"\nlables = []', "Did you mean 'labels'"),
        ('question = "Q"\n[[labels]]\nname = "A"\ncolour = 1', "'colour' is not a key of label 1"),
        ('question = "Q"\nlabels = "A, B"', "must be a list"),
        ('question = "Q"\nlabels = [1]', "name in quotes"),
        ('question = "Q"\nlabels = [{name = "A", aliases = [1]}]', "Each alias"),
        ('question = "Q"\nlabels = ["A", "a"]', "names two labels"),
        ("question = Q", "not valid TOML.*line 1"),
    ],
)
def test_a_bad_task_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(InputError, match=f"task.toml.*{message}"):
        read_task(saved(content, "task.toml"))
