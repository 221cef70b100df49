"""The project's corpus, kept between fits and shared by its tasks."""

from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

import numpy as np

from robust_icl_tui.codebook.task import Task
from robust_icl_tui.method.arrays import Ints
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.fitting import Features
from robust_icl_tui.store.connection import Connection
from robust_icl_tui.store.store import Store

_READ_AT_ONCE = 500
DOING = "Reading notes"


class ProjectCorpus:
    """A text's row in the corpus is its place among the ids."""

    def __init__(self, store: Store) -> None:
        with store.read():
            self.stamp, self.text_ids = store.texts.stamp(), np.array(store.texts.all_ids(), int)
            self.corpus = Corpus(self._bodies(store))
        self.features: dict[int, tuple[Task, Features]] = {}
        """By task id, what was found in the texts, and for which wording."""

    def _bodies(self, store: Store) -> Iterator[str]:
        for start in range(0, len(self.text_ids), _READ_AT_ONCE):
            wanted = self.text_ids[start : start + _READ_AT_ONCE].tolist()
            texts = store.texts.get(wanted)
            yield from (texts[id].body for id in wanted)

    def rows(self, text_ids: Iterable[int]) -> Ints:
        """Raises `KeyError` for a text that came later, or was erased."""
        wanted = np.fromiter(text_ids, int)
        if not np.isin(wanted, self.text_ids).all():
            raise KeyError("A text is not in the corpus.")
        return np.searchsorted(self.text_ids, wanted)


_kept: WeakKeyDictionary[Connection, ProjectCorpus] = WeakKeyDictionary()


def project_corpus(store: Store) -> ProjectCorpus:
    """Built again after a text is added or erased."""
    if store.db not in _kept or _kept[store.db].stamp != store.texts.stamp():
        _kept.pop(store.db, None)  # so that two are never in memory
        _kept[store.db] = ProjectCorpus(store)
    return _kept[store.db]
