"""Labels that a note names, places to look, and notes that say nothing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_icl_tui.codebook.task import Label, Task
from robust_icl_tui.method.voters.corpus import Corpus
from robust_icl_tui.method.voters.evidence import quote
from robust_icl_tui.method.voters.labelled import Labelled
from robust_icl_tui.method.voters.mention_voter import MentionFeatures, fit_mentions
from robust_icl_tui.method.voters.mentions import find_mentions
from robust_icl_tui.prediction.voters import question_of
from tests import fakes


def task(question, labels, *terms):
    return Task(question, tuple(map(Label, labels.split("|"))), terms=terms)


STAGE = task("What is the pathologic T stage?", "T1|T2|T3|T4|not stated", "pT", "stage")
MARGIN = task("Is any surgical margin involved by tumour?", "yes|no|not stated", "margin")
NODES = task("What is the N stage?", "N0|N1|N2|not stated", "pN", "lymph node")
FORMS = {
    "codes": (
        STAGE,
        {
            "Cassette T1: skin. Stage: pT2a N0.": ("T2", "pT2a"),
            "Clinical history: cT4 tumour.\nDiagnosis: ypT3N1M0.": ("T3", "ypT3N1M0"),
            "No metastasis, pTI pNO.": ("T1", "pTI"),
            "Benign skin.": ("not stated", None),
        },
    ),
    "grades": (
        task("What is the histologic grade?", "G1|G2|G3|not stated", "grade"),
        {
            "Carcinoma, poorly differentiated.": ("G3", "poorly differentiated"),
            "High grade dysplasia. Histologic grade: II of III.": ("G2", "grade: II"),
        },
    ),
    "numbers": (
        task("What is the NYHA class?", "I|II|III|IV", "NYHA"),
        {"I saw her. NYHA class 3 today.": ("III", "class 3"), "NYHA II.": ("II", "NYHA II")},
    ),
    "names": (
        task("Where is the primary cancer?", "lung|thyroid|kidney|colon or rectum"),
        {
            "Thyroid papillary carcinoma.": ("thyroid", "Thyroid papillary carcinoma"),
            "Lungs clear. Renal cell carcinoma.": ("kidney", "Renal cell carcinoma"),
            "No lung cancer. Rectal adenocarcinoma.": ("colon or rectum", "Rectal adenocarcinoma"),
        },
    ),
    "kinds of tumour": (
        task("What is the histologic type?", "adenocarcinoma|lobular|melanoma", "carcinoma"),
        {
            "Tumour of the breast. Lobular carcinoma.": ("lobular", "Lobular carcinoma"),
            "Invasive adenocarcinoma.": ("adenocarcinoma", "Invasive adenocarcinoma"),
        },
    ),
    "operations": (
        task("Which operation was done?", "mastectomy|lumpectomy|biopsy"),
        {
            "Breast and nipple. Left lumpectomy.": ("lumpectomy", "Left lumpectomy"),
            "Mammary tissue. Breast mass. Core biopsy.": ("biopsy", "Core biopsy"),
        },
    ),
    "parts of an organ": (
        task("Where is the tumour?", "sigmoid|transverse|ascending"),
        {"Colectomy. Colon and caecum. Ascending colon.": ("ascending", "Ascending colon")},
    ),
    "sites": (
        MARGIN,
        {
            "Carcinoma, 3 cm. Margins free of tumour.": ("no", "Margins free of tumour"),
            "Distal margin: Not involved.": ("no", "Distal margin: Not involved"),
            "Deep margin positive; other margins clear.": ("yes", "Deep margin positive"),
            "Carcinoma, 3 cm.": ("not stated", None),
        },
    ),
    "spared sites": (
        task("Are the margins clear?", "yes|no|not stated", "margin"),
        {
            "Margins negative.": ("yes", "Margins negative"),
            "Involved margin.": ("no", "Involved margin"),
        },
    ),
    "denied counts": (
        NODES,
        {
            "Negative for metastasis in one node.": (
                "N0",
                "Negative for metastasis in one node",
            )
        },
    ),
    "counts": (
        NODES,
        {"Lymph nodes: 0/12.": ("N0", "Lymph nodes: 0/12"), "2 of 14 nodes, pN1a.": ("N1", "pN1a")},
    ),
    "adjectives": (
        task("Is there lymphatic or vascular invasion?", "yes|no|not stated", "vascular"),
        {
            "Lymphovascular invasion: present.": ("yes", "Lymphovascular invasion: present"),
            "No LVI.": ("no", "No LVI"),
            "The vascular pedicle is inked.": ("not stated", None),
        },
    ),
    "degrees": (
        task("How bad is the aortic stenosis?", "none|mild|moderate|severe", "aortic stenosis"),
        {
            "Mild LVH. Mild TR, severe aortic stenosis.": ("severe", "severe aortic stenosis"),
            "Severe MR. Aortic stenosis is mild.": ("mild", "stenosis is mild"),
            "Severe MR. No aortic stenosis.": ("none", "No aortic stenosis"),
            "Moderate MR.": ("none", None),
        },
    ),
    "results": (
        task("What is the oestrogen receptor status?", "positive|negative|not stated", "ER"),
        {
            "ER was assessed by staining. ER negative.": ("negative", "ER negative"),
            "ER-, PR+.": ("negative", "ER-"),
            "ER: positive, PR: negative.": ("positive", "ER: positive"),
            "ER to follow.": ("not stated", None),
        },
    ),
    "contexts": (
        task("What is the smoking status?", "current|former|never|unknown", "smok"),
        {
            "Smokes daily.": ("current", "Smokes daily"),
            "Quit smoking.": ("former", "Quit smoking"),
            "Never smoked.": ("never", "Never smoked"),
            "Walks daily.": ("unknown", None),
        },
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_labels_are_read_with_no_reviews_and_their_words_are_quoted(study, form):
    asked, wanted = FORMS[form]
    one = study(asked, list(wanted))
    answers = one.answers()
    quotes = [found and found[0] for found in one.quotes()]
    assert list(zip(answers, quotes, strict=True)) == list(wanted.values())


def test_a_label_that_no_review_had_is_still_given(study):
    texts = [f"Case {n}. Stage pT{2 + n % 2}." for n in range(30)] + ["Stage pT4b.", "Stage pT1."]
    one = study(STAGE, texts)
    one.review({n: f"T{2 + n % 2}" for n in range(30)})
    assert one.answers()[30:] == ["T4", "T1"]


def test_mentions_tell_a_right_source_from_wrong_ones_that_agree(study, tmp_path):
    one = study(STAGE, [f"Note {n}. Stage pT{1 + n % 4}." for n in range(8)])
    rows = [
        (f"Example {n}. Stage pT{1 + n % 4}.", f"T{1 + (n + (n >= 20)) % 4}", f"s{n // 20}")
        for n in range(80)
    ]
    one.project.add_examples(fakes.write_csv(tmp_path / "e.csv", ("text", "label", "source"), rows))
    assert one.answers() == [f"T{1 + n % 4}" for n in range(8)]


def features_of(asked, texts):
    corpus, question = Corpus(texts), question_of(asked)
    return MentionFeatures(corpus, question, find_mentions(corpus, question))


def test_held_out_scores_are_near_those_of_a_fit_without_the_text():
    rng = np.random.default_rng(0)
    named = rng.integers(4, size=40)
    labels = np.where(rng.random(40) < 0.7, named, rng.integers(4, size=40))
    features, texts = features_of(STAGE, [f"Stage pT{1 + n}." for n in named]), np.arange(40)
    whole = fit_mentions(features, Labelled.of_reviews(texts, labels, 5))
    for row in np.flatnonzero(named != labels)[:3]:
        rest = texts != row
        without = fit_mentions(features, Labelled.of_reviews(texts[rest], labels[rest], 5))
        np.testing.assert_allclose(whole.held_out[row], without.scores(texts)[row], atol=0.1)


WORDS = "margin|nodes|pN1|free|of|tumour|at|no|0|/|2|involved|:|;|,|(|-|.|\n"


@given(st.lists(st.sampled_from(WORDS.split("|")), max_size=16), st.sampled_from([MARGIN, NODES]))
def test_any_text_gives_finite_scores_and_a_quote_within_it(words, asked):
    text, rows = " ".join(words), np.zeros(len(asked.labels), int)
    features = features_of(asked, [text])
    assert np.isfinite(features.expected(rows)).all()
    for witness in features.witnesses(rows, np.arange(len(rows))).tolist():
        if witness[0] >= 0:
            start, end = quote(features.corpus, features.question, witness, widen=True).span
            assert 0 <= start < end <= len(text)
