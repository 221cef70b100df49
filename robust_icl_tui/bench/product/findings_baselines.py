"""What a user has without the app: a keyword filter, and a linear SVM on TF-IDF."""

import re
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from robust_icl_tui.codebook.task import Text
from robust_icl_tui.method.arrays import Bools, Floats, Ints

_DENIAL = re.compile(r"\b(no|not|without|negative|free of|clear of|resolved|resolution)\b")


def keyword_rule(texts: Sequence[Text], term: str) -> Bools:
    """The term, in a sentence with no word of denial."""
    return np.array(
        [
            any(term in each and not _DENIAL.search(each) for each in re.split(r"[.\n]", body))
            for body in (text.body.lower() for text in texts)
        ]
    )


class WordSvm:
    """On words and pairs, with both labels given equal weight."""

    def __init__(self, texts: Sequence[Text]) -> None:
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
        self._features = words.fit_transform([text.body for text in texts])

    def margins(self, rows: Ints, labels: Bools) -> Floats:
        """For all texts, from the labels of some."""
        if len(set(labels.tolist())) < 2:
            return np.full(self._features.shape[0], 1.0 if labels.any() else -1.0)
        svm = LinearSVC(class_weight="balanced", random_state=0).fit(self._features[rows], labels)
        return np.asarray(svm.decision_function(self._features))
