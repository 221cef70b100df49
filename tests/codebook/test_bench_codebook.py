import numpy as np

from robust_icl_tui.bench.product.codebook import RULE, WAYS, KnownTask, measure
from robust_icl_tui.codebook.named_task import yes_no
from robust_icl_tui.codebook.task import Text
from robust_icl_tui.progress import quiet
from tests import fakes


def test_reading_every_note_once_makes_the_whole_table_right(engine):
    texts = [Text.of(fakes.sentence(n % 3, n)) for n in range(20)]
    questions = [
        KnownTask(yes_no(word, f"Any {word}?", [word]), word, np.arange(20) % 3 == at)
        for at, word in enumerate(("murmur", "cough"))
    ]
    figures = measure(texts, questions, engine, 0, (0, 20), quiet)
    together, in_order, apart = (figures[way] for way in WAYS)
    assert together[0] == in_order[0] == apart[0] != [1, 1]
    assert together[1] == in_order[1] == figures[RULE][1] == [1, 1]
