"""The verbs of `Project` for sources and their examples."""

import os
from pathlib import Path

from robust_icl_tui.codebook.answers import Typed
from robust_icl_tui.workflow import sources
from robust_icl_tui.workflow.codebook.verbs import TaskScope
from robust_icl_tui.workflow.sources import Source, VoterShares


class SourceVerbs(TaskScope):
    def sources(self) -> list[Source]:
        return sources.list_sources(self.one_task().store)

    def voter_shares(self) -> VoterShares | None:
        return sources.weighing(self.one_task().store)

    def check_example(
        self, source: str, id: str, label: Typed | None, *, drop: bool = False
    ) -> None:
        """Confirm or correct an example by its true answer, drop it, or (None) take that back."""
        example = sources.find_example(self.one_task().store, source, id)
        answer = None if label is None else self.task.answer_type.parse(str(label), example.text)
        sources.judge_example(self.store, example.id, answer, drop=drop)

    def report_card(
        self,
        source: str,
        path: str | os.PathLike[str],
        *,
        with_text: bool = False,
        force: bool = False,
    ) -> int:
        source_id = sources.find_source(self.one_task().store, source)
        return sources.write_report_card(
            self.store, source_id, Path(path), with_text=with_text, force=force
        )
