"""The second paper's encoder-decoder, through the engine, against transformers."""

from contextlib import closing

import numpy as np
import pytest
from huggingface_hub import snapshot_download
from scipy.special import log_softmax

from robust_icl_tui.bench.cached import start_cached
from robust_icl_tui.bench.data.datasets import PAIR_QUESTION
from robust_icl_tui.catalog.download import CONVERTER_FILES
from robust_icl_tui.catalog.pulling import pull
from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.inference.interface import Hardware, Prompt
from tests.inference.closeness import assert_nearly_the_same

RELATIONS = ("contradiction", "entailment", "neutral")
HYPOTHESES = ("Nobody is outside.", "A person is cycling.", "The nurse is late for work.")


def pair(premise, hypothesis):
    return Text((("premise", premise), ("hypothesis", hypothesis)))


@pytest.mark.usefixtures("real_model")  # so that the download is kept for the next run
def test_one_note_after_another_gets_the_label_scores_of_transformers(tmp_path):
    import torch
    from transformers import PreTrainedTokenizerFast, T5ForConditionalGeneration

    pull("flan-t5-base", None)
    shot = pair("Two dogs sleep.", "Animals are resting.")
    prompt = Prompt(Task(PAIR_QUESTION, tuple(map(Label, RELATIONS))), ((shot, 1),))
    notes = [pair("A nurse cycles through the park.", hypothesis) for hypothesis in HYPOTHESES]
    with closing(start_cached("flan-t5-base", Hardware(threads=1), tmp_path)) as engine:
        found = engine.score([(prompt, note) for note in notes])

    folder = snapshot_download("google/flan-t5-base", allow_patterns=list(CONVERTER_FILES))
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=f"{folder}/tokenizer.json")
    reference = T5ForConditionalGeneration.from_pretrained(folder)
    firsts = [tokenizer.encode(relation)[0] for relation in RELATIONS]
    assert len(set(firsts)) == 3  # so that one step tells the labels apart
    expected = []
    for note in notes:
        words = (
            f"{PAIR_QUESTION}\nAnswer with one of these labels and nothing else: "
            f"{'; '.join(RELATIONS)}\n\n{shot.body}\nAnswer: entailment\n\n{note.body}\nAnswer:"
        )
        tokens, start = torch.tensor([tokenizer.encode(words)]), torch.tensor([[0]])
        logits = reference(tokens, decoder_input_ids=start).logits[0, -1, firsts].detach().numpy()
        expected.append(log_softmax(logits))
    assert_nearly_the_same(np.array([one.log_probs[0] for one in found]), np.array(expected))
