"""The models that can be pulled by name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Published:
    """A ready GGUF file on the Hub."""

    repo: str
    file: str


@dataclass(frozen=True)
class Converted:
    """A publisher's own safetensors on the Hub, and the llama.cpp type to quantize them to."""

    repo: str
    quantization: str


@dataclass(frozen=True)
class Entry:
    name: str
    about: str
    size_gb: float
    memory_gb: float
    """An estimate: the weights, a committee's prompts in the KV cache, and the embedder."""
    origins: tuple[Published | Converted, ...]
    """Where it comes from, tried in order."""
    caches_prompts: bool = True
    """An encoder-decoder reads the examples again for each note."""

    @property
    def file_name(self) -> str:
        return f"{self.name}-q4.gguf"


def _bartowski(model: str) -> tuple[Published]:
    return (Published(f"bartowski/{model}-GGUF", f"{model}-Q4_K_M.gguf"),)


CATALOGUE = (
    Entry(
        "smollm2-135m",
        "For tests; too small to label well",
        size_gb=0.09,
        memory_gb=2,
        origins=(Converted("HuggingFaceTB/SmolLM2-135M-Instruct", "Q4_0"),),
    ),
    Entry(
        "smollm2-360m",
        "Quick on any CPU; for easy tasks",
        size_gb=0.23,
        memory_gb=2,
        origins=(Converted("HuggingFaceTB/SmolLM2-360M-Instruct", "Q4_0"),),
    ),
    Entry(
        "smollm2-1.7b",
        "For a machine with little memory; weak on clinical wording",
        size_gb=1.1,
        memory_gb=4,
        origins=(
            Published(
                "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF", "smollm2-1.7b-instruct-q4_k_m.gguf"
            ),
            Converted("HuggingFaceTB/SmolLM2-1.7B-Instruct", "Q4_0"),
        ),
    ),
    Entry(
        "smollm3-3b",
        "The default: reads clinical wording well, and needs no GPU",
        size_gb=1.9,
        memory_gb=6,
        origins=(Converted("HuggingFaceTB/SmolLM3-3B", "Q4_0"),),
    ),
    Entry(
        "llama-3.2-3b",
        "Meta's small Llama; for a fast CPU or a small GPU",
        size_gb=2.0,
        memory_gb=6,
        origins=_bartowski("Llama-3.2-3B-Instruct"),
    ),
    Entry(
        "phi-3.5-mini",
        "Microsoft's 3.8B model; for a GPU",
        size_gb=2.4,
        memory_gb=10,
        origins=_bartowski("Phi-3.5-mini-instruct"),
    ),
    Entry(
        "mistral-7b",
        "Mistral's 7B model; for a GPU",
        size_gb=4.4,
        memory_gb=10,
        origins=_bartowski("Mistral-7B-Instruct-v0.3"),
    ),
    Entry(
        "llama-3.1-8b",
        "Meta's 8B Llama; for a workstation's GPU",
        size_gb=4.9,
        memory_gb=10,
        origins=_bartowski("Meta-Llama-3.1-8B-Instruct"),
    ),
    Entry(
        "llama-3.1-70b",
        "Meta's 70B Llama; for a server's GPU",
        size_gb=42.5,
        memory_gb=52,
        origins=_bartowski("Meta-Llama-3.1-70B-Instruct"),
    ),
    Entry(
        "flan-t5-base",
        "Google's small encoder-decoder; for short prompts",
        size_gb=0.18,
        memory_gb=2,
        origins=(Converted("google/flan-t5-base", "Q4_K_M"),),
        caches_prompts=False,
    ),
    Entry(
        "flan-t5-xl",
        "Google's 3B encoder-decoder; for short prompts",
        size_gb=1.8,
        memory_gb=6,
        origins=(Converted("google/flan-t5-xl", "Q4_K_M"),),
        caches_prompts=False,
    ),
)

USUAL_MODELS = ("smollm3-3b", "smollm2-1.7b")
"""The default, and the one for a machine that lacks the memory for it."""
_BY_SIZE = ("smollm2-360m", *USUAL_MODELS, "llama-3.1-8b", "llama-3.1-70b")
RECOMMENDABLE = tuple(each for each in CATALOGUE if each.name in _BY_SIZE)
"""One model of each size, the smallest first."""
DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


def entry(name: str) -> Entry | None:
    """The entry with this name or file name, in any case."""
    return next((each for each in CATALOGUE if name.lower() in (each.name, each.file_name)), None)
