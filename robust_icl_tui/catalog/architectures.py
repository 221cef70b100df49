"""What llama.cpp must be told about each model family that can be converted."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from gguf import GGUFWriter, TokenType

Json = dict[str, Any]


@dataclass(frozen=True)
class Checkpoint:
    """The files that describe a transformers model."""

    config: Json
    tokenizer: Json
    chat_template: str


def architecture(checkpoint: Checkpoint) -> str | None:
    """llama.cpp's name for SmolLM's or Flan-T5's architecture; None for any other model."""
    config, tokenizer = checkpoint.config, checkpoint.tokenizer
    splitters = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    match config.get("model_type"):
        case "llama" if [splitter["type"] for splitter in splitters] == ["Digits", "ByteLevel"]:
            return None if config.get("rope_scaling") else "llama"
        # llama.cpp leaves out RoPE in every fourth layer, whatever the file says.
        case "smollm3" if config.get("no_rope_layer_interval") == 4:
            return None if config.get("rope_scaling") else "smollm3"
        # llama.cpp does not scale the decoder's output, as the first T5's tied embeddings need.
        case "t5" if config.get("tie_word_embeddings") is False:
            return "t5"
    return None


def _describe_smollm(writer: GGUFWriter, checkpoint: Checkpoint, splitter: str) -> None:
    config = checkpoint.config
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    model = checkpoint.tokenizer["model"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    # SmolLM3's added tokens, the end of a turn among them, are not in its vocabulary.
    added = {token["content"]: token["id"] for token in checkpoint.tokenizer["added_tokens"]}
    ids = model["vocab"] | added
    _add_tokens(writer, checkpoint, sorted(ids, key=ids.get))
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in model["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(checkpoint.chat_template)


def _describe_flan_t5(writer: GGUFWriter, checkpoint: Checkpoint) -> None:
    config = checkpoint.config
    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["d_model"])
    writer.add_feed_forward_length(config["d_ff"])
    writer.add_block_count(config["num_layers"])
    writer.add_decoder_block_count(config["num_decoder_layers"])
    writer.add_head_count(config["num_heads"])
    writer.add_key_length(config["d_kv"])
    writer.add_value_length(config["d_kv"])
    writer.add_layer_norm_rms_eps(config["layer_norm_epsilon"])
    writer.add_relative_attn_buckets_count(config["relative_attention_num_buckets"])
    writer.add_decoder_start_token_id(config["decoder_start_token_id"])

    model, normalizer = checkpoint.tokenizer["model"], checkpoint.tokenizer["normalizer"]
    tokens, scores = zip(*model["vocab"], strict=True)
    writer.add_tokenizer_model("t5")
    _add_tokens(writer, checkpoint, list(tokens))
    writer.add_token_scores([*scores, *[0.0] * (config["vocab_size"] - len(scores))])
    charsmap = normalizer.get("normalizers", [normalizer])[0]["precompiled_charsmap"]
    writer.add_precompiled_charsmap(base64.b64decode(charsmap))
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    writer.add_unk_token_id(model["unk_id"])
    writer.add_add_bos_token(False)
    writer.add_add_eos_token(True)


def _add_tokens(writer: GGUFWriter, checkpoint: Checkpoint, tokens: list[str]) -> None:
    # Added tokens are control tokens, which llama.cpp never finds in users' text.
    added = {token["id"] for token in checkpoint.tokenizer["added_tokens"]}
    kinds = [TokenType.CONTROL if i in added else TokenType.NORMAL for i in range(len(tokens))]
    padding = range(len(tokens), checkpoint.config["vocab_size"])
    writer.add_token_list([*tokens, *(f"[PAD{i}]" for i in padding)])
    writer.add_token_types([*kinds, *(TokenType.UNUSED for _ in padding)])
    writer.add_eos_token_id(checkpoint.config["eos_token_id"])
    writer.add_pad_token_id(checkpoint.config["pad_token_id"])


DESCRIBE: dict[str, Callable[[GGUFWriter, Checkpoint], None]] = {
    "llama": partial(_describe_smollm, splitter="smollm"),
    "smollm3": partial(_describe_smollm, splitter="llama-bpe"),
    "t5": _describe_flan_t5,
}
