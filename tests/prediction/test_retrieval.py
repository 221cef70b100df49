import numpy as np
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


def never_embed(sentences):
    raise AssertionError("The terms were enough.")


def embed(sentences):
    """To it, being drowsy has to do with the mental state, and nothing else has."""
    topics = [[1, "mental" in one or "drowsy" in one, len(one) % 3 / 9] for one in sentences]
    return np.array(topics) / np.linalg.norm(topics, axis=1, keepdims=True)


def read(task, body, embed=never_embed, finder=None):
    text = Text.of(body)
    return excerpt(text, Retrieval(task, embed, lambda: finder).passages(1, text)).body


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
    found = read(task, f"{FILLER * 2}We held her warfarin for good. {FILLER * 2}", embed)
    assert "held her warfarin" in found and len(found) < 500


MENTAL = Task("Was the mental state altered at presentation?", (Label("yes"), Label("no")))
VISITS = "".join(f"On day {n} she presented for the dressing to be changed. " for n in range(30))


class Untaught:
    """Voters that have learned nothing, in a project whose every note has "presented"."""

    knows_sentences = False

    def share_with(self, word):
        return float(word.startswith("present"))


def test_a_sentence_is_found_by_its_meaning_and_a_common_word_finds_none():
    found = read(MENTAL, f"{VISITS}She was drowsy all day. {VISITS}", embed, Untaught())
    assert "She was drowsy all day." in found and len(found) < 400


def test_where_no_term_stands_the_question_s_words_are_no_reason_to_read():
    task = Task("Is the specimen ulcerated?", (Label("yes", terms=("ulcer",)), Label("no")))
    assert read(task, FILLER) == NOTHING


def test_a_task_that_must_have_an_answer_looks_beyond_its_terms():
    assert "formalin" in read(STAGE, FILLER, embed)


def test_a_denial_at_the_head_of_a_long_list_is_read():
    task = Task("Is there fever?", (Label("yes", terms=("fever",)), Label("no")))
    denial = "He denies cough, shortness of breath, chest pain, palpitations, nausea, vomiting,"
    assert read(task, f"{FILLER}{denial} diarrhoea or fever. {FILLER}").startswith("He denies")


@given(st.lists(st.sampled_from(WORDS), max_size=200))
def test_passages_lie_in_the_text_and_never_overlap(words):
    text = Text.of(" ".join(words) + FILLER)
    spans = sorted(Retrieval(MARGIN, never_embed).passages(1, text))
    ends = [0, *(end for span in spans for end in span), len(text.body)]
    assert ends == sorted(ends)
    assert bool(spans) == ("margin" in words)
