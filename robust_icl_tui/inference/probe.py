"""What the installed llama.cpp can do, asked in a child process without loading a model."""

import llama_cpp as llama


class Probe:
    def offloads(self) -> bool:
        return bool(llama.llama_supports_gpu_offload())

    def features(self) -> str:
        """The back ends and instruction sets that it was compiled for."""
        listed: str = llama.llama_print_system_info().decode()
        return " ".join(listed.replace(" = 1", "").replace("|", "").split())
