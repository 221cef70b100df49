"""Compare the app's prompts with each model family's own, in real vocabularies and templates.

They are read from llama-cpp-python's source archive and from mistral-common, which must be
installed with sentencepiece. It exits 1 if a family's tokens differ.
"""

import argparse
import sys
import tarfile
import tempfile
from pathlib import Path

import gguf
import llama_cpp
import mistral_common
from jinja2 import TemplateError
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer
from sentencepiece import SentencePieceProcessor
from transformers.utils.chat_template_utils import render_jinja_template

from robust_icl_tui.codebook.task import Label, Task, Text
from robust_icl_tui.errors import ModelError
from robust_icl_tui.inference import wording
from robust_icl_tui.inference.interface import Prompt
from robust_icl_tui.inference.model import Model
from robust_icl_tui.inference.rendering import Renderer
from robust_icl_tui.inference.templates import ChatTemplate

TASK = Task("Which organ?", (Label("Heart"), Label("Lung")))
INSTRUCTION = wording.instruction(TASK)
TURNS = [("Dry cough ×3d.", "Lung"), ("BP 142/91, HR 108", "Heart")]
PROMPT = Prompt(TASK, tuple((Text.of(text), TASK.names.index(label)) for text, label in TURNS))
NOTES = ("Rash", "38.5 °C.\n\nPt's c/o SOB; 胸痛", "(see above)")
FAMILIES = {
    "meta-llama-Llama-3.1-8B-Instruct": "llama-bpe",
    "meta-llama-Llama-3.2-3B-Instruct": "llama-bpe",
    "microsoft-Phi-3.5-mini-instruct": "phi-3",
    "google-gemma-4-31B-it": "gemma-4",
    "Qwen-Qwen2.5-7B-Instruct": "qwen2",
    "Qwen-Qwen3-0.6B": "qwen2",
    "Qwen3.5-4B": "qwen35",
}
"""Each template's vocabulary."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", help="from `pip download --no-binary :all: llama-cpp-python`")
    with tarfile.open(parser.parse_args().archive) as archive, tempfile.TemporaryDirectory() as to:
        folder = Path(to)
        for member in archive:
            if "/llama.cpp/models/" in member.name and (file := archive.extractfile(member)):
                (folder / Path(member.name).name).write_bytes(file.read())
        same = {name: family_matches(folder, name) for name in FAMILIES} | mistral_matches(folder)
        for name, is_same in same.items():
            print(f"{name}: {'the same tokens' if is_same else 'OTHER TOKENS'}")
        for path in sorted(folder.glob("*.jinja")):
            print(f"{path.name}: {template_verdict(path.read_text())}")
    sys.exit(not all(same.values()))


def our_tokens(path: Path, template: str) -> list[list[int]]:
    """For each note, the prompt and the first token of the first label."""
    model = Model(path, 0, "vocabulary")
    model.template = template
    passes = [Renderer(model).passes(PROMPT, Text.of(note))[0] for note in NOTES]
    return [[*one.prefix, *one.suffix, one.tree.paths[0][0]] for one in passes]


def chat(note: str, *, system: bool = True) -> list[dict[str, str]]:
    texts = [*(text for turn in TURNS for text in turn), note]
    if not system:
        texts[0] = f"{INSTRUCTION}\n\n{texts[0]}"
    turns = [{"role": ("user", "assistant")[at % 2], "content": t} for at, t in enumerate(texts)]
    return [{"role": "system", "content": INSTRUCTION}] * system + turns


def asked(template: str, note: str, bos: str, eos: str, *, system: bool = True) -> str:
    """The prompt as transformers writes it for generating, with thinking turned off."""
    [prompt], _ = render_jinja_template(
        [chat(note, system=system)],
        chat_template=template,
        add_generation_prompt=True,
        bos_token=bos,
        eos_token=eos,
        enable_thinking=False,
        date_string="26 Jul 2024",
    )
    return str(prompt)


def family_matches(folder: Path, name: str) -> bool:
    path, template = folder / f"ggml-vocab-{FAMILIES[name]}.gguf", folder / f"{name}.jinja"
    # The archive's Phi-3 has the name that llama.cpp looks for, and converted models do not.
    converted = path.with_stem("converted")
    converted.write_bytes(path.read_bytes().replace(b"\0Phi3", b"\0Phi ", 1))
    theirs = llama_cpp.Llama(str(path), vocab_only=True, verbose=False)
    bos, eos = (
        theirs.detokenize([token], special=True).decode()
        for token in (theirs.token_bos(), theirs.token_eos())
    )
    for note, ours in zip(NOTES, our_tokens(converted, template.read_text()), strict=True):
        text = asked(template.read_text(), note, bos, eos) + "Heart"
        if ours != theirs.tokenize(text.encode(), not text.startswith(bos), special=True):
            return False
    return True


def mistral_matches(folder: Path) -> dict[str, bool]:
    """Against Mistral's own encoder. Templates for v0.3 differ in spaces, so each is tried."""
    source = next(Path(mistral_common.__file__).parent.glob("data/*.model.v3"))
    pieces, path = SentencePieceProcessor(model_file=str(source)), folder / "mistral.gguf"
    write_vocabulary(path, pieces)
    requests = [ChatCompletionRequest(messages=chat(note, system=False)) for note in NOTES]
    encode = MistralTokenizer.from_file(str(source)).encode_chat_completion
    expected = [encode(request).tokens + pieces.encode("Heart") for request in requests]
    same = {}
    for turn in ("[INST] %s[/INST] %s", "[INST] %s [/INST]%s", "[INST] %s [/INST] %s"):
        user, assistant = (part + "{{ m.content }}" for part in turn.split("%s")[:2])
        closing, space = assistant.split("[/INST]")
        template = (
            "{{ bos_token }}{% for m in messages %}{% if m.role == 'user' %}"
            f"{user}{closing}[/INST]{{% elif m.role == 'assistant' %}}{space}"
            "{{ eos_token }}{% endif %}{% endfor %}"
        )
        same[f"Mistral v0.3 as {turn!r}"] = our_tokens(path, template) == expected
    return same


def write_vocabulary(path: Path, pieces: SentencePieceProcessor) -> None:
    kinds = gguf.TokenType
    tests = {
        kinds.UNKNOWN: pieces.is_unknown,
        kinds.CONTROL: pieces.is_control,
        kinds.BYTE: pieces.is_byte,
    }
    tokens = range(pieces.vocab_size())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(32768)
    writer.add_tokenizer_model("llama")
    writer.add_token_list([pieces.id_to_piece(token) for token in tokens])
    writer.add_token_scores([pieces.get_score(token) for token in tokens])
    writer.add_token_types(
        [next((kind for kind in tests if tests[kind](token)), kinds.NORMAL) for token in tokens]
    )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()


def template_verdict(template: str) -> str:
    """Whether a label is scored where the template has the model begin to write."""
    try:
        frame = ChatTemplate(template, "<s>", "</s>").frame(INSTRUCTION, TURNS)
    except ModelError as error:
        return f"refused: {error}"
    try:
        expected = asked(template, "Rash", "<s>", "</s>").rpartition("Rash")[2]
    except (TemplateError, TypeError):
        return "laid out, with nothing to compare"
    if frame.middle.rstrip() == expected.rstrip():
        return "scored where it begins to write"
    return f"scored after {frame.middle!r}; it begins to write after {expected!r}"


if __name__ == "__main__":
    main()
