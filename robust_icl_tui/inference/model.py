"""A loaded GGUF file: its weights and its vocabulary."""

import ctypes
import os
import re
from pathlib import Path
from typing import Any, Literal

import llama_cpp as llama

from robust_icl_tui.errors import ModelError
from robust_icl_tui.inference import log
from robust_icl_tui.inference.header import Metadata
from robust_icl_tui.inference.interface import AMX, OutOfMemoryError
from robust_icl_tui.inference.label_tree import Tokens

_SPECIAL = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_USER_DEFINED
_NO_DEVICES = (ctypes.c_void_p * 1)()

Depth = Literal["vocabulary", "shapes", "weights"]
"""How much of a file is loaded. Its tensors' shapes are checked without reading them."""


def read_header(path: Path) -> Metadata:
    pointer = _load(path, 0, "vocabulary")
    header = Metadata.of(pointer)
    llama.llama_model_free(pointer)
    return header


class Model:
    def __init__(self, path: Path, gpu_layers: int, depth: Depth = "weights") -> None:
        self.path, self.header, self.gpu_layers = path, read_header(path), gpu_layers
        self.pointer = pointer = _load(path, gpu_layers, depth, self.header.overrides())
        if llama.llama_model_is_recurrent(pointer) or llama.llama_model_is_hybrid(pointer):
            self.close()
            raise ModelError(
                f"{path.name} is a recurrent model, whose prompts cannot share a cache. "
                "Choose a LLaMA, Phi or Mistral model."
            )
        self._vocabulary: Any = llama.llama_model_get_vocab(pointer)
        self.vocabulary_size: int = llama.llama_vocab_n_tokens(self._vocabulary)
        self.window = self.header.short_window or self.header.number("context_length")
        self.sliding_window: int = llama.llama_model_n_swa(pointer)
        """0 if every layer sees the whole prompt."""
        self.bytes: int = llama.llama_model_size(pointer)
        self.has_encoder: bool = llama.llama_model_has_encoder(pointer)
        self.bos: int = llama.llama_vocab_bos(self._vocabulary)
        self.eos: int = llama.llama_vocab_eos(self._vocabulary)
        self.adds_bos: bool = llama.llama_vocab_get_add_bos(self._vocabulary)
        self.template = (llama.llama_model_chat_template(pointer, None) or b"").decode()
        specials = [
            spelt
            for token in range(self.vocabulary_size)
            if llama.llama_vocab_get_attr(self._vocabulary, token) & _SPECIAL
            and len((spelt := self.spelling(token)).strip()) > 1
        ]
        listed = "|".join(map(re.escape, specials)) or "(?!)"
        self._special_start = re.compile(f"(?={listed})(.)", re.DOTALL)
        self.prefixes_space = (
            llama.llama_vocab_type(self._vocabulary) == llama.LLAMA_VOCAB_TYPE_SPM
            and self.header.values.get("tokenizer.ggml.add_space_prefix") != "false"
        )
        """SentencePiece starts a text with a space, also after each special token."""
        # Templates write that space out, and some put one before [/INST] that Mistral never saw.
        before = r"| (?=\[/INST\])" if "[/INST]" in specials else ""
        self._stray_space = re.compile(f"({listed}) {before}" if self.prefixes_space else "((?!))")

    @property
    def cache_bytes_per_token(self) -> int:
        heads = llama.llama_model_n_head(self.pointer)
        usual = llama.llama_model_n_embd(self.pointer) // max(heads, 1)
        width = sum(self.header.number(f"attention.{k}_length") or usual for k in ("key", "value"))
        shared_heads = max(llama.llama_model_n_head_kv(self.pointer), 1)
        return int(2 * (self.header.layers - 1) * shared_heads * width)

    def spelling(self, token: int) -> str:
        if token < 0:
            return ""
        return str(llama.llama_vocab_get_text(self._vocabulary, token), errors="replace")

    def defuse(self, text: str) -> str:
        """Break each special token in users' text with a space, so that it reads as text.

        Turning off special tokens would not do: llama.cpp matches user-defined ones even then.
        """
        return self._special_start.sub(r"\1 ", text)

    def tokenize(self, text: str) -> Tokens:
        data = self._stray_space.sub(r"\1", text).encode(errors="replace")
        room = 3 * len(data) + 8
        tokens = (llama.llama_token * room)()
        used = llama.llama_tokenize(self._vocabulary, data, len(data), tokens, room, False, True)
        return tuple(tokens[:used])

    def count(self, text: str) -> int:
        return len(self.tokenize(self.defuse(text)))

    def close(self) -> None:
        llama.llama_model_free(self.pointer)


def _load(path: Path, gpu_layers: int, depth: Depth, overrides: Any = None) -> Any:
    params = llama.llama_model_default_params()
    params.n_gpu_layers, params.kv_overrides = gpu_layers, overrides
    params.vocab_only, params.no_alloc = depth == "vocabulary", depth == "shapes"
    # AMX comes with the repacking of weights, and cannot be turned off alone.
    params.use_extra_bufts = AMX not in llama.llama_print_system_info().decode()
    if not gpu_layers:
        # The CPU repacks the weights; a mapped file would keep them in memory twice.
        params.load_mode = llama.LLAMA_LOAD_MODE_NONE
        params.devices = ctypes.addressof(_NO_DEVICES)  # or a context would still start on the GPU
    log.errors.clear()
    if pointer := llama.llama_model_load_from_file(os.fsencode(path), params):
        return pointer
    if log.mentions("file bounds|failed to read|end of file"):
        raise ModelError(f"{path} is cut off or damaged. Delete it, and download it again.")
    if log.mentions("alloc|out of memory"):
        raise OutOfMemoryError(f"{path.name} does not fit in memory. Choose a smaller model.")
    raise ModelError(
        f"llama.cpp cannot load {path} ({log.first_error()}). Choose another model file."
    )
