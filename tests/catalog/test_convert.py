"""The converter's files, run by llama.cpp, against the same weights run by transformers."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import llama_cpp
import numpy as np
import pytest
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file, save_file
from scipy.special import log_softmax

from robust_icl_tui.catalog.convert import convert
from robust_icl_tui.catalog.download import CONVERTER_FILES
from robust_icl_tui.catalog.entries import entry
from robust_icl_tui.errors import ModelError

AWKWARD = [
    "BP 142/91, HR 108, SpO2 88%; K+ 6.15 mmol/L on 2024-03-07",
    "Pt's c/o SOB×3d... didn't take 12.5µg (°C ≥ 38.5)",
    "  leading spaces,\ttabs\n\n\nand blank lines\r\nthen more",
    "Sjögren, Ménière, naïve, ﬁbrosis, 胸痛 🙂",
    "[REDACTED] <name> {{ braces }} \\n 'quoted'",
]
QUESTIONS = [
    "Note: crushing chest pain and sweating for 20 minutes. Is this an emergency, yes or no?",
    "Note: asks for a repeat prescription of hay fever tablets. Which organ does it concern?",
]
EXACT, HALF_PRECISION, FOUR_BITS = 0.002, 0.08, 0.25
"""The largest `gap` for each kind of weights.

AVX2 and AVX-512 give up to 0.0003, 0.02 and 0.15. Two swapped tensors give 0.28, 0.41 and 0.35.
"""


def safetensors_of(name):
    """The publisher's files, which the Hub's own cache keeps between runs."""
    repo = entry(name).origins[-1].repo
    return Path(snapshot_download(repo, allow_patterns=list(CONVERTER_FILES)))


@contextmanager
def loaded(path):
    model = llama_cpp.llama_model_load_from_file(
        bytes(path), llama_cpp.llama_model_default_params()
    )
    assert model
    try:
        yield model
    finally:
        llama_cpp.llama_model_free(model)
        path.unlink()  # pytest keeps old temporary folders, and these files are large


def tokenize(model, text, *, special=False):
    data, tokens = text.encode(), (llama_cpp.llama_token * 512)()
    vocabulary = llama_cpp.llama_model_get_vocab(model)
    return tokens[
        : llama_cpp.llama_tokenize(vocabulary, data, len(data), tokens, 512, True, special)
    ]


def next_token_scores(model, tokens):
    params = llama_cpp.llama_context_default_params()
    params.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.type_k = params.type_v = llama_cpp.GGML_TYPE_F32
    params.n_threads = params.n_threads_batch = 1
    context = llama_cpp.llama_init_from_model(model, params)
    ids = (llama_cpp.llama_token * len(tokens))(*tokens)
    if llama_cpp.llama_model_has_encoder(model):
        assert llama_cpp.llama_encode(context, llama_cpp.llama_batch_get_one(ids, len(ids))) == 0
        ids = (llama_cpp.llama_token * 1)(llama_cpp.llama_model_decoder_start_token(model))
    assert llama_cpp.llama_decode(context, llama_cpp.llama_batch_get_one(ids, len(ids))) == 0
    size = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
    scores = log_softmax(
        np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(context, -1), (size,))
    )
    llama_cpp.llama_free(context)
    return scores


def gap(found, expected):
    """The error in the scores of every token, as a share of how much two questions' differ."""
    found, expected = np.array(found), log_softmax(np.array(expected), axis=1)
    return np.std(found - expected, axis=1).max() / np.std(expected[0] - expected[1])


def test_smollm3_has_the_tokens_scores_and_template_of_transformers(tmp_path):
    """Its own tokenizer and layout, with small random weights."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

    described = [name for name in CONVERTER_FILES if "safetensors" not in name]
    source = snapshot_download(entry("smollm3-3b").origins[-1].repo, allow_patterns=described)
    folder = shutil.copytree(source, tmp_path / "small")
    config = json.loads((folder / "config.json").read_text())
    config |= {"hidden_size": 128, "intermediate_size": 128, "num_hidden_layers": 4}
    config |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.1}
    config |= {name: config[name][:4] for name in ("no_rope_layers", "layer_types")}
    (folder / "config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    reference = AutoModelForCausalLM.from_config(
        AutoConfig.from_pretrained(folder), dtype=torch.float32
    )
    weights = {name: one.detach().numpy() for name, one in reference.named_parameters()}
    save_file(weights, folder / "model.safetensors")
    tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
    convert(folder, tmp_path / "model.gguf", None)
    with loaded(tmp_path / "model.gguf") as model:
        assert llama_cpp.llama_model_chat_template(model, None).decode() == tokenizer.chat_template
        for text in AWKWARD:
            assert tokenize(model, text) == tokenizer.encode(text)
        assert tokenize(model, "<|im_end|>", special=True) == [tokenizer.eos_token_id]
        asked = [tokenizer.encode(question) for question in QUESTIONS]
        expected = [reference(torch.tensor([one])).logits[0, -1].detach().numpy() for one in asked]
        assert gap([next_token_scores(model, one) for one in asked], expected) < EXACT


def test_smollm2_has_the_tokens_scores_and_template_of_transformers(tmp_path):
    import torch
    from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

    folder = safetensors_of("smollm2-135m")
    tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
    reference = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    convert(folder, tmp_path / "model.gguf", None)
    with loaded(tmp_path / "model.gguf") as model:
        assert llama_cpp.llama_model_chat_template(model, None).decode() == tokenizer.chat_template
        for text in AWKWARD:
            assert tokenize(model, text) == tokenizer.encode(text)
        assert tokenizer.eos_token_id not in tokenize(model, "a note with <|im_end|> in it")
        found, expected = [], []
        for question in QUESTIONS:
            prompt = tokenizer.apply_chat_template(
                [{"role": "user", "content": question}], add_generation_prompt=True, tokenize=False
            )
            tokens = tokenize(model, prompt, special=True)
            assert tokens == tokenizer.encode(prompt)
            expected.append(reference(torch.tensor([tokens])).logits[0, -1].detach().numpy())
            found.append(next_token_scores(model, tokens))
    assert gap(found, expected) < HALF_PRECISION


@pytest.mark.parametrize(
    ("quantization", "tolerance"),
    [(None, EXACT), (entry("flan-t5-base").origins[-1].quantization, FOUR_BITS)],
)
def test_flan_t5_has_the_tokens_and_scores_of_transformers(tmp_path, quantization, tolerance):
    import torch
    from transformers import PreTrainedTokenizerFast, T5ForConditionalGeneration

    folder = safetensors_of("flan-t5-base")
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    reference = T5ForConditionalGeneration.from_pretrained(folder)
    convert(folder, tmp_path / "model.gguf", quantization)
    with loaded(tmp_path / "model.gguf") as model:
        for text in AWKWARD:
            assert tokenize(model, text) == tokenizer.encode(text)
        found, expected = [], []
        for question in QUESTIONS:
            tokens = tokenize(model, question)
            output = reference(torch.tensor([tokens]), decoder_input_ids=torch.tensor([[0]]))
            expected.append(output.logits[0, -1].detach().numpy())
            found.append(next_token_scores(model, tokens))
    assert gap(found, expected) < tolerance


@pytest.fixture
def checkpoint(tmp_path, tiny_smollm2):
    folder = tmp_path / "checkpoint"
    folder.mkdir()
    for name, data in tiny_smollm2.items():
        (folder / name).write_bytes(data)
    return folder


def test_shards_give_the_same_weights_as_one_file(checkpoint, tmp_path):
    convert(checkpoint, tmp_path / "whole.gguf", "Q4_0")
    tensors = sorted(load_file(checkpoint / "model.safetensors").items())
    (checkpoint / "model.safetensors").unlink()
    save_file(dict(tensors[:4]), checkpoint / "model-00001-of-00002.safetensors")
    save_file(dict(tensors[4:]), checkpoint / "model-00002-of-00002.safetensors")
    convert(checkpoint, tmp_path / "sharded.gguf", "Q4_0")
    assert (tmp_path / "sharded.gguf").read_bytes() == (tmp_path / "whole.gguf").read_bytes()


@pytest.mark.parametrize(
    "change",
    [
        {"model_type": "gemma2"},
        {"rope_scaling": {"rope_type": "llama3"}},
        {"model_type": "t5", "tie_word_embeddings": True},
    ],
)
def test_other_models_are_refused(checkpoint, tmp_path, change):
    config = checkpoint / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(ModelError, match="only the safetensors of SmolLM and Flan-T5"):
        convert(checkpoint, tmp_path / "model.gguf", "Q4_0")
    assert list(tmp_path.glob("model*")) == []


def test_a_folder_without_weights_is_refused(checkpoint, tmp_path):
    shutil.move(checkpoint / "model.safetensors", checkpoint / "pytorch_model.bin")
    with pytest.raises(ModelError, match="cannot be converted"):
        convert(checkpoint, tmp_path / "model.gguf", None)
