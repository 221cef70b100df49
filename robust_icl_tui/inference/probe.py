"""What the installed llama.cpp can do, asked in a child process that loads no weights."""

from collections.abc import Sequence
from pathlib import Path

import llama_cpp as llama

from robust_icl_tui.inference.interface import Job
from robust_icl_tui.inference.model import Model
from robust_icl_tui.inference.rendering import Renderer


class Probe:
    def offloads(self) -> bool:
        return bool(llama.llama_supports_gpu_offload())

    def features(self) -> str:
        """The back ends and instruction sets that it was compiled for."""
        listed: str = llama.llama_print_system_info().decode()
        return " ".join(listed.replace(" = 1", "").replace("|", "").split())

    def inspect(self, path: Path) -> None:
        """Raises what loading the model would, for any cause but memory."""
        model = Model(path, 0, "shapes")
        Renderer(model)
        model.close()

    def count_tokens(self, path: Path, jobs: Sequence[Job]) -> list[tuple[int, int]]:
        """For each job: those of its prefix, and those that are read after it."""
        model = Model(path, 0, "shapes")
        renderer = Renderer(model)
        counts = [
            (len(passes[0].prefix), sum(len(one.suffix) + len(one.tree.nodes) for one in passes))
            for passes in (renderer.passes(*job) for job in jobs)
        ]
        model.close()
        return counts
