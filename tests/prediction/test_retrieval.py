from hypothesis import given
from hypothesis import strategies as st

from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.prediction.retrieval import POINTED_ROOM, Retrieval
from robust_icl_tui.prediction.scoring import NOTHING, excerpt

FILLER = "The specimen was received in formalin and sent on to the laboratory. " * 8
WORDS = ["margin", "free", ".", "\n", "x" * 90, "é", ":", "  "]
STAGE = Task("What is the T stage?", tuple(map(Label, ("T1", "T2", "T3"))), terms=("stage",))
MARGIN = Task(
    "Is any margin involved?", tuple(map(Label, ("yes", "no", "not stated"))), terms=("margin",)
)


def read(task, body):
    text = Text.of(body)
    return excerpt(text, Retrieval(task).passages(1, text)).body


def test_a_label_is_found_where_no_term_stands():
    assert "pT2aN0" in read(STAGE, f"{FILLER}The tumour is pT2aN0. {FILLER}")


def test_a_verdict_comes_before_many_passing_mentions():
    blocks = "".join(f"Block {n} holds the margin with the fat around it. " for n in range(20))
    found = read(MARGIN, f"{blocks}The margins are free of tumour. {FILLER}")
    assert "The margins are free of tumour." in found and len(found) <= POINTED_ROOM + 30


def test_a_heading_keeps_the_answer_under_it():
    assert "Uninvolved" in read(MARGIN, f"{FILLER}\nMargins.\nUninvolved by carcinoma.\n{FILLER}")


def test_a_note_with_no_term_has_nothing_to_read_and_a_short_one_is_read_whole():
    assert read(MARGIN, FILLER) == NOTHING
    assert read(MARGIN, "A short note.") == "A short note."


def test_with_no_terms_the_question_says_where_to_look():
    task = Task("Was warfarin stopped?", (Label("stopped"), Label("continued")))
    found = read(task, f"{FILLER * 2}We held her warfarin for good. {FILLER * 2}")
    assert "held her warfarin" in found and len(found) < 900
    assert read(task, FILLER * 4) == FILLER * 4


@given(st.lists(st.sampled_from(WORDS), max_size=200))
def test_passages_lie_in_the_text_and_never_overlap(words):
    text = Text.of(" ".join(words) + FILLER)
    spans = sorted(Retrieval(MARGIN).passages(1, text))
    ends = [0, *(end for span in spans for end in span), len(text.body)]
    assert ends == sorted(ends)
    assert bool(spans) == ("margin" in words)
