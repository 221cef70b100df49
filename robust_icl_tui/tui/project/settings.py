"""Changing the model, the strategy and the main settings."""

from functools import partial
from typing import Any

from textual.widgets import Input

from robust_icl_tui.errors import InputError
from robust_icl_tui.tui.project.change import ChangeForm
from robust_icl_tui.tui.project.models import ModelList
from robust_icl_tui.tui.widgets.fields import Dropdown, Row, hint
from robust_icl_tui.tui.widgets.form import Step
from robust_icl_tui.workflow.changing import outdate_predictions
from robust_icl_tui.workflow.lookups import RANGES, STRATEGIES
from robust_icl_tui.workflow.project import Project

_STRATEGIES = {
    "auto": "learns which sources to trust (recommended)",
    "zero-shot": "no examples",
    "uniform": "examples from all sources alike",
    "ucb": "examples from the sources that do best",
    "ics": "several prompts vote",
    "ucb-ics": "prompts from the best sources vote",
}
_NUMBERS = {
    "shots": ("Examples", "in each prompt. More is slower"),
    "committee": ("Prompts", "that vote on a note. More is slower"),
    "candidates": ("Candidates", "examples that prompts are drawn from"),
    "seed": ("Seed", "the same seed gives the same draws"),
}


class ModelScreen(ChangeForm):
    def __init__(self, project: Project) -> None:
        self._models = ModelList(project.model, project.hardware, project.workload())
        super().__init__(project, "Model", self._models)

    async def submit(self) -> None:
        model = self._models.chosen
        if model == self.project.model:
            self.dismiss()
        elif await self.agreed(outdate_predictions):
            self.app.stop_inference()  # or it would go on storing the old model's answers
            try:
                await self.with_project("Changing", self.project, lambda own: own.use_model(model))
                self.dismiss()
            finally:
                self.app.call_later(self.app.restart_inference)


class SettingsScreen(ChangeForm):
    DEFAULT_CSS = """
    SettingsScreen Row > Input { width: 14; margin-right: 2; }
    SettingsScreen Row > .hint { width: 1fr; margin: 0; }
    """

    def __init__(self, project: Project) -> None:
        settings = project.settings
        options = [(f"{name}: {_STRATEGIES[name]}", name) for name in STRATEGIES]
        self._strategy = Dropdown(options, settings.strategy)
        self._numbers = {
            name: Input(str(getattr(settings, name)), restrict="[0-9]{0,10}") for name in _NUMBERS
        }
        step = Step(
            hint("The settings that a project starts with suit most tasks."),
            Row("Strategy", self._strategy),
            *(
                Row(caption, self._numbers[name], hint(about))
                for name, (caption, about) in _NUMBERS.items()
            ),
        )
        super().__init__(project, "Settings", step)

    async def submit(self) -> None:
        changes: dict[str, Any] = {"strategy": self._strategy.chosen}
        if self._strategy.chosen == "auto":
            changes["fresh_examples"] = False
        for name, field in self._numbers.items():
            least, most = RANGES[name]
            if not (field.value and least <= int(field.value) <= most):
                field.focus()
                raise InputError(f"{_NUMBERS[name][0]} must be from {least} to {most:,}.")
            changes[name] = int(field.value)
        await self.save(partial(Project.configure, **changes))
