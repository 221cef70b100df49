"""Warning of an error bound that always answering the commonest label would pass."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from robust_icl_tui.method.audit.metrics import proportion
from robust_icl_tui.store.store import Store

LOOSEST_USUAL_BOUND = 0.2
_LEAST_REVIEWS = 20
_LABELS_NAMED = 3


class Majority(NamedTuple):
    name: str
    share: float
    among: str

    def passes(self, max_error: float) -> bool:
        return 1 - self.share <= max_error + 1e-9

    def __str__(self) -> str:
        return (
            f"{_down(self.share)} of {self.among} are “{self.name}”, so answering “{self.name}” "
            "every time"
        )

    @property
    def warning(self) -> str:
        """For a user who has yet to choose a bound."""
        least = max(1, 100 - math.floor(100 * self.share + 1e-9))
        return (
            f"{self} would pass a bound of {least}% or more. Such a bound does not show that any "
            "other label is found."
        )


class Sampled(NamedTuple):
    answer: int | None
    predicted: int
    reaches_threshold: bool


def expected(store: Store) -> Majority | None:
    """Before any answer: by the predictions or the unpicked reviews, whichever is more lopsided."""
    task, lessons = store.task, store.reviews.lessons()
    if not task.answer_set.classes:
        return None
    predicted = Counter(store.audits.predicted_labels())
    reviewed = Counter(lessons.labels[lessons.fair].tolist())
    found = [_majority(task.names, predicted, "the predictions")] if predicted else []
    if reviewed.total() >= _LEAST_REVIEWS:
        found.append(_majority(task.names, reviewed, "your reviews"))
    return max(found, key=lambda one: one.share, default=None)


def warning(
    names: Sequence[str],
    sample: Sequence[Sampled],
    max_error: float,
    protected: Collection[int],
    supported: Callable[[int], float],
) -> str:
    """What belongs beside a claim. `supported` gives a label's floor among the accepted notes."""
    confident = [one for one in sample if one.reaches_threshold]
    # A threshold can leave out nearly all of a label that is not rare in the whole sample.
    for among, notes in (
        ("the audited notes", sample),
        ("the equally confident audited notes", confident),
    ):
        answers = (one.answer for one in notes)
        counts = Counter(label for label in answers if label is not None and label < len(names))
        if counts and (top := _majority(names, counts, among)).passes(max_error):
            break
    else:
        return ""
    others = [at for at, name in enumerate(names) if name != top.name and at not in protected]
    if not others:
        return ""
    true = Counter(one.answer for one in sample)
    found = Counter(one.answer for one in sample if one.answer == one.predicted)
    others.sort(key=lambda label: (not true[label], found[label] / max(true[label], 1)))
    said = [f"{top} would also pass this bound."]
    for label in others[:_LABELS_NAMED]:
        said.append(_sensitivity(names[label], found[label], true[label], supported(label)))
    return " ".join(said)


def _sensitivity(name: str, found: int, true: int, floor: float) -> str:
    if not (measured := proportion(found, true)):
        return f"The sample holds no “{name}”, so it supports no sensitivity for that label."
    value, low, high = measured
    among_accepted = (
        f"a sensitivity of {_down(floor)}" if floor >= 0.01 else "no sensitivity above 0%"
    )
    return (
        f"The predictions found {found:,} of the sample’s {true:,} “{name}” (sensitivity "
        f"{value:.0%}, 95% interval {low:.0%} to {high:.0%}); among the accepted notes, the audit "
        f"supports {among_accepted}."
    )


def _majority(names: Sequence[str], counts: Counter[int], among: str) -> Majority:
    [(label, notes)] = counts.most_common(1)
    return Majority(names[label], notes / counts.total(), among)


def _down(share: float) -> str:
    return f"{math.floor(100 * share + 1e-9)}%"
