"""A loaded GGUF file: its weights, its vocabulary and contexts to run it in."""

import ctypes
import os
import re
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from robust_icl_tui.errors import ModelError
from robust_icl_tui.inference.label_tree import Tokens

_SPECIAL = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_USER_DEFINED
MICRO_BATCH = 512
_ERROR_LEVEL = 4
_errors: deque[str] = deque(maxlen=8)


@llama.llama_log_callback  # type: ignore[untyped-decorator]
def _keep_errors(level: int, message: bytes, _: Any) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(message.decode(errors="replace").strip())


llama.llama_log_set(_keep_errors, ctypes.c_void_p(0))
llama.llama_backend_init()


class OutOfMemoryError(ModelError):
    """The weights or the cache did not fit."""


class Entry(NamedTuple):
    """One token of a batch."""

    token: int
    position: int
    sequences: Sequence[int]
    wants_logits: bool = False


class Model:
    def __init__(self, path: Path, gpu_layers: int, *, vocabulary_only: bool = False) -> None:
        params = llama.llama_model_default_params()
        params.n_gpu_layers = gpu_layers
        params.vocab_only = vocabulary_only
        if not gpu_layers:
            # The CPU repacks the weights; a mapped file would keep them in memory twice.
            params.load_mode = llama.LLAMA_LOAD_MODE_NONE
        _errors.clear()
        pointer = llama.llama_model_load_from_file(os.fsencode(path), params)
        if not pointer:
            raise _load_error(path)
        self.pointer = pointer
        self._vocabulary: Any = llama.llama_model_get_vocab(pointer)
        self.vocabulary_size: int = llama.llama_vocab_n_tokens(self._vocabulary)
        self.window: int = llama.llama_model_n_ctx_train(pointer)
        self.has_encoder: bool = llama.llama_model_has_encoder(pointer)
        self.bos: int = llama.llama_vocab_bos(self._vocabulary)
        self.eos: int = llama.llama_vocab_eos(self._vocabulary)
        self.adds_bos: bool = llama.llama_vocab_get_add_bos(self._vocabulary)
        self.template = (llama.llama_model_chat_template(pointer, None) or b"").decode()
        specials = (
            self.spelling(token)
            for token in range(self.vocabulary_size)
            if llama.llama_vocab_get_attr(self._vocabulary, token) & _SPECIAL
        )
        listed = "|".join(re.escape(word) for word in specials if len(word.strip()) > 1)
        self._special_start = re.compile(f"(?={listed or '(?!)'})(.)", re.DOTALL)

    @property
    def layers(self) -> int:
        """The layers that can go to a GPU, the output layer among them."""
        return int(llama.llama_model_n_layer(self.pointer)) + 1

    @property
    def cache_bytes_per_token(self) -> int:
        head = llama.llama_model_n_embd(self.pointer) // llama.llama_model_n_head(self.pointer)
        return int(2 * 2 * (self.layers - 1) * llama.llama_model_n_head_kv(self.pointer) * head)

    def metadata(self, key: str) -> str:
        value = ctypes.create_string_buffer(256)
        llama.llama_model_meta_val_str(self.pointer, key.encode(), value, len(value))
        return value.value.decode()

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
        data = text.encode(errors="replace")
        room = 3 * len(data) + 8
        tokens = (llama.llama_token * room)()
        used = llama.llama_tokenize(self._vocabulary, data, len(data), tokens, room, False, True)
        return tuple(tokens[:used])

    def count(self, text: str) -> int:
        return len(self.tokenize(self.defuse(text)))

    def close(self) -> None:
        llama.llama_model_free(self.pointer)


class Context:
    """A KV cache of `cells` tokens, which up to `sequences` sequences share."""

    def __init__(self, model: Model, cells: int, sequences: int, threads: int) -> None:
        params = llama.llama_context_default_params()
        params.n_ctx = params.n_batch = cells
        params.n_ubatch = cells if model.has_encoder else MICRO_BATCH
        params.n_seq_max = sequences
        params.n_threads = params.n_threads_batch = threads
        params.kv_unified = params.swa_full = True
        if model.has_encoder:
            params.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_DISABLED  # T5 aborts with it
        pointer = llama.llama_init_from_model(model.pointer, params)
        if not pointer:
            raise OutOfMemoryError(
                f"There is not enough memory for a cache of {cells:,} tokens. "
                "Close other programs, or choose a smaller model."
            )
        self.pointer = pointer
        self.memory: Any = llama.llama_get_memory(pointer)
        self.cells = cells
        self._vocabulary_size = model.vocabulary_size
        self._batch = llama.llama_batch_init(cells, 0, sequences)

    def run(self, entries: Sequence[Entry], *, encode: bool = False) -> None:
        batch = self._batch
        batch.n_tokens = len(entries)
        for at, (token, position, sequences, wants_logits) in enumerate(entries):
            batch.token[at], batch.pos[at], batch.logits[at] = token, position, wants_logits
            batch.n_seq_id[at] = len(sequences)
            for slot, sequence in enumerate(sequences):
                batch.seq_id[at][slot] = sequence
        if code := (llama.llama_encode if encode else llama.llama_decode)(self.pointer, batch):
            raise ModelError(
                f"llama.cpp could not run the model (code {code}). Try fewer --gpu-layers, "
                "or a smaller --cache-memory."
            )

    def clear(self) -> None:
        llama.llama_memory_clear(self.memory, False)

    def logits(self, at: int) -> NDArray[np.float32]:
        """A copy of the logits after entry `at` of the last batch."""
        row = llama.llama_get_logits_ith(self.pointer, at)
        return np.array(np.ctypeslib.as_array(row, (self._vocabulary_size,)), dtype=np.float32)

    def close(self) -> None:
        llama.llama_batch_free(self._batch)
        llama.llama_free(self.pointer)


def _load_error(path: Path) -> ModelError:
    said = " ".join(_errors)
    if re.search("file bounds|failed to read|end of file", said):
        return ModelError(f"{path} is cut off or damaged. Delete it, and download it again.")
    if re.search("alloc|out of memory", said):
        return OutOfMemoryError(f"{path.name} does not fit in memory. Choose a smaller model.")
    cause = _errors[0] if _errors else "no reason given"
    return ModelError(f"llama.cpp cannot load {path} ({cause}). Choose another model file.")
