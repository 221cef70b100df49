import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest
from click.testing import CliRunner

from robust_icl_tui import Project
from robust_icl_tui.cli.main import cli


@pytest.fixture
def run(tmp_path, monkeypatch, engine):
    """Runs commands, with `;` between them, and gives what the last one said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROBUST_ICL_DEBUG", "1")
    monkeypatch.setattr(Project, "engine_for_fitting", lambda _: nullcontext(engine))

    def running(lines, fails=False):
        *first, last = lines.split("; ")
        for line, code in (*((line, 0) for line in first), (last, int(fails))):
            result = CliRunner().invoke(cli, line, catch_exceptions=False)
            assert result.exit_code == code, (line, result.output)
        return result.output

    return running


@pytest.fixture
def case(tmp_path):
    """Copies a case's files to where the commands run."""
    cases = Path(__file__).with_name("cases")
    return lambda name: shutil.copytree(cases / name, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def write(tmp_path):
    """Writes a file from its lines."""

    def writing(name, *lines):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return writing


@pytest.fixture
def opened(tmp_path):
    """Opens the project that the commands made."""
    return lambda: Project(tmp_path / "robust-icl.db")


@pytest.fixture
def examples(opened):
    """Each task's examples, as their answers by their ids."""

    def of(one):
        found = one.store.examples.get(one.store.examples.arrays().ids.tolist())
        return {example.key: one.task.answer_type.format(example.answer) for example in found}

    def all_of_them():
        with opened() as project:
            return {one.task_name: of(one) for one in project.each_task()}

    return all_of_them
