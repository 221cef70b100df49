"""Sentence embeddings. A text longer than the embedder's window is the mean of its parts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from robust_icl_tui.errors import ModelError
from robust_icl_tui.inference import parts


class Embedder:
    def __init__(self, folder: Path, device: str | None) -> None:
        try:
            self._model = SentenceTransformer(str(folder), device=device, local_files_only=True)
        except (OSError, ValueError) as error:
            raise ModelError(
                f"The embedder in {folder} cannot be loaded ({type(error).__name__}). "
                "Delete that folder, and run `robust-icl-tui models pull` again."
            ) from error
        self._window: int = self._model.max_seq_length - 2

    def embed(self, texts: Sequence[str]) -> tuple[NDArray[np.float32], list[int]]:
        """Unit vectors, and each text's number of parts."""
        spans = [parts.split(text, self._window, self._count) for text in texts]
        pieces = [text[a:b] for text, own in zip(texts, spans, strict=True) for a, b in own]
        vectors = self._model.encode(pieces, batch_size=16, normalize_embeddings=True)
        weighted = vectors * np.array([[len(piece) + 1] for piece in pieces], dtype=np.float32)
        counts = [len(own) for own in spans]
        sums = np.add.reduceat(weighted, np.cumsum([0, *counts[:-1]]))
        sums /= np.linalg.norm(sums, axis=1, keepdims=True)
        return sums, counts

    def _count(self, text: str) -> int:
        return len(self._model.tokenizer.encode(text, add_special_tokens=False, verbose=False))
