"""The latest news from the worker's thread, gathered so that a flood of it costs one redraw."""

from dataclasses import dataclass

from robust_icl_tui.inference.interface import ModelInfo
from robust_icl_tui.workflow.workers import Changed, Failed, Loaded, News, PredictingAll, Working


@dataclass
class Activity:
    model: ModelInfo | None = None
    working: Working | None = None
    run: PredictingAll | None = None
    predicting_all: bool = False
    error: Exception | None = None
    changes: int = 0
    heard: int = 0

    def hear(self, news: News) -> None:
        match news:
            case Working():
                self.working = news
            case Loaded():
                self.model = news.model
            case PredictingAll():
                self.run = news
                self.predicting_all = news.left > 0
            case Changed():
                self.changes += 1
            case Failed():
                self.error, self.working = news.error, None
        self.heard += 1
