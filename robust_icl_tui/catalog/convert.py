"""Turning a folder of safetensors into a GGUF file, one tensor in memory at a time."""

import ctypes
import json
import os
import re
from pathlib import Path

import gguf
import llama_cpp
import numpy as np
from gguf import GGMLQuantizationType as Type
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from robust_icl_tui.catalog.architectures import DESCRIBE, Checkpoint, architecture
from robust_icl_tui.errors import ModelError
from robust_icl_tui.progress import Progress, quiet

_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
    "t5": gguf.MODEL_ARCH.T5,
}
_MOST_LAYERS = 64
_QUANTIZING_BUFFER = 128 << 20
_TENSOR_COUNTER = re.compile(r"\[ *(\d+)/ *(\d+)\]")


def convert(
    folder: Path, target: Path, quantization: str | None, progress: Progress = quiet
) -> None:
    """Write SmolLM2, SmolLM3 or Flan-T5 as a GGUF file.

    `quantization` is one of llama.cpp's types, such as "Q4_0"; None keeps the weights as they are.
    """
    unquantized = target.with_name(f"{target.name}.unquantized")
    quantized = target.with_name(f"{target.name}.quantized")
    try:
        _write(folder, unquantized, progress)
        if quantization:
            _quantize(unquantized, quantized, quantization, progress)
        (quantized if quantization else unquantized).replace(target)
    finally:
        unquantized.unlink(missing_ok=True)
        quantized.unlink(missing_ok=True)


def _write(folder: Path, target: Path, progress: Progress) -> None:
    checkpoint, family = _read_checkpoint(folder)
    tensors = _read_tensors(folder, family)
    writer = gguf.GGUFWriter(target, family)
    DESCRIBE[family](writer, checkpoint)
    for name, tensor in tensors.items():
        kind = _stored_type(name, tensor)
        size = int(np.prod(tensor.shape)) * gguf.GGML_QUANT_SIZES[kind][1]
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, raw_dtype=kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, (name, tensor) in enumerate(tensors.items(), start=1):
            writer.write_tensor_data(_stored_bytes(name, tensor, checkpoint))
            progress("Converting to GGUF", done, len(tensors))
    finally:
        writer.close()


def _read_checkpoint(folder: Path) -> tuple[Checkpoint, str]:
    files = [folder / f"{name}.json" for name in ("config", "tokenizer", "tokenizer_config")]
    if all(file.is_file() for file in files) and any(folder.glob("model*.safetensors")):
        config, tokenizer, settings = (json.loads(file.read_bytes()) for file in files)
        apart = folder / "chat_template.jinja"
        template = apart.read_text("utf-8") if apart.is_file() else settings.get("chat_template")
        checkpoint = Checkpoint(config, tokenizer, template or "")
        if family := architecture(checkpoint):
            return checkpoint, family
    raise ModelError(
        f"{folder} cannot be converted: only the safetensors of SmolLM and Flan-T5 can be, with "
        "their config and tokenizer files. For another model, use a ready GGUF file."
    )


def _read_tensors(folder: Path, family: str) -> dict[str, LocalTensor]:
    """Where the tensors of every shard lie, by llama.cpp's names for them."""
    names = gguf.get_tensor_name_map(_ARCHITECTURES[family], _MOST_LAYERS)
    tensors = {}
    for shard in sorted(folder.glob("model*.safetensors")):
        with SafetensorsLocal(shard) as found:
            for name, tensor in found.items():
                # T5's encoder and decoder may each carry a copy of the shared embeddings.
                source = re.sub(r"^(en|de)coder\.embed_tokens", "shared", name)
                renamed = names.get_name(source, try_suffixes=(".weight",))
                if renamed is None:
                    raise ModelError(
                        f"{folder} cannot be converted: its tensor {name} is not one of "
                        "SmolLM's or Flan-T5's. Use a ready GGUF file."
                    )
                tensors[renamed] = tensor
    return tensors


def _stored_type(name: str, tensor: LocalTensor) -> Type:
    """llama.cpp computes with norms and position biases in F32 only."""
    return Type.F32 if len(tensor.shape) == 1 or "attn_rel_b" in name else Type[tensor.dtype]


def _stored_bytes(name: str, tensor: LocalTensor, checkpoint: Checkpoint) -> NDArray[np.generic]:
    data = np.asarray(tensor.mmap_bytes())
    if _stored_type(name, tensor) != Type[tensor.dtype]:
        return gguf.dequantize(data, Type[tensor.dtype])
    if re.fullmatch(r"blk\.\d+\.attn_[qk]\.weight", name):
        # transformers rotates a head's two halves, and llama.cpp its neighbouring pairs.
        half = checkpoint.config["hidden_size"] // checkpoint.config["num_attention_heads"] // 2
        return data.reshape(-1, 2, half, data.size // tensor.shape[0]).swapaxes(1, 2).ravel()
    return data


def _quantize(source: Path, target: Path, quantization: str, progress: Progress) -> None:
    last_line = ""

    @llama_cpp.llama_log_callback  # type: ignore[untyped-decorator]
    def on_log(level: int, text: bytes, user_data: object) -> None:
        nonlocal last_line
        last_line = text.decode(errors="replace").strip()
        if counter := _TENSOR_COUNTER.match(last_line):
            progress(f"Quantizing to {quantization}", int(counter[1]), int(counter[2]))

    params = llama_cpp.llama_model_quantize_default_params()
    params.ftype = gguf.LlamaFileType[f"MOSTLY_{quantization}"]
    # Label scores are read off these two tensors, and they cost little time to run.
    params.token_embedding_type = params.output_tensor_type = Type.Q8_0
    params.max_buf_size = _QUANTIZING_BUFFER
    logger, logger_data = llama_cpp.llama_log_callback(), ctypes.c_void_p()
    llama_cpp.llama_log_get(ctypes.byref(logger), ctypes.byref(logger_data))
    llama_cpp.llama_log_set(on_log, ctypes.c_void_p())
    try:
        failed = llama_cpp.llama_model_quantize(
            os.fsencode(source), os.fsencode(target), ctypes.byref(params)
        )
    finally:
        llama_cpp.llama_log_set(logger, logger_data)
    if failed:
        raise ModelError(
            f"llama.cpp could not quantize the model ({last_line}). "
            f"Check that {target.parent} has free space, and run the command again."
        )
