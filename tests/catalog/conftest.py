import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np
import pytest
from safetensors.numpy import save


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, and an empty working folder."""
    monkeypatch.setenv("ROBUST_ICL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def tiny_smollm2():
    """The files of a one-layer model of SmolLM2's shape, with random weights."""
    width, tokens = 64, ["<|im_start|>", "<|im_end|>", "a", "b", "ab"]
    square = "self_attn.q self_attn.k self_attn.v self_attn.o mlp.gate mlp.up mlp.down"
    shapes = {
        "model.embed_tokens.weight": (len(tokens), width),
        "model.norm.weight": (width,),
        "model.layers.0.input_layernorm.weight": (width,),
        "model.layers.0.post_attention_layernorm.weight": (width,),
        **{f"model.layers.0.{name}_proj.weight": (width, width) for name in square.split()},
    }
    described = {
        "config.json": {
            "model_type": "llama",
            "max_position_embeddings": 128,
            "hidden_size": width,
            "intermediate_size": width,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "num_key_value_heads": 2,
            "rope_theta": 10000,
            "rms_norm_eps": 1e-5,
            "vocab_size": len(tokens),
            "bos_token_id": 0,
            "eos_token_id": 1,
            "pad_token_id": 1,
        },
        "tokenizer.json": {
            "added_tokens": [{"id": id, "content": tokens[id]} for id in (0, 1)],
            "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
            "model": {"vocab": {token: i for i, token in enumerate(tokens)}, "merges": ["a b"]},
        },
        "tokenizer_config.json": {"chat_template": "{{ messages[0].content }}"},
    }
    random = np.random.default_rng(0)
    weights = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    files = {name: json.dumps(content).encode() for name, content in described.items()}
    return files | {"model.safetensors": save(weights)}


class MockHub(ThreadingHTTPServer):
    """The three calls of the Hub that downloading uses, on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), MockHubHandler)
        self.repos = {}  # name: {path: bytes}, or the (status, error code) to refuse with
        self.requests = []  # (path, first byte) of each file asked for
        self.agents = set()  # each User-Agent that was sent
        self.cut_at = None  # the next file's connection drops after this many bytes
        self.stall_at = None  # the next file stalls after this many, until the client hangs up
        self.hung_up = threading.Event()
        self.damage = False


class MockHubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.agents.add(self.headers["User-Agent"])
        listing = re.fullmatch(r"/api/(?:models|datasets)/(.+)/(tree|revision)/[^/]+", path)
        asked = listing or re.fullmatch(r"/(?:datasets/)?(.+)/resolve/[^/]+/(.+)", path)
        repo = self.server.repos.get(asked and asked[1], (404, "RepoNotFound"))
        if isinstance(repo, tuple):
            self.begin(repo[0], 0, {"X-Error-Code": repo[1]})
        elif listing and listing[2] == "revision":
            self.send_json({"id": listing[1]})
        elif listing:
            self.send_listing(repo)
        else:
            self.send_file(asked[2], repo[asked[2]])

    def send_listing(self, repo):
        files = []
        for path, data in repo.items():
            digest = hashlib.sha256(data).hexdigest()
            lfs = {"oid": digest, "size": len(data), "pointerSize": 130}
            files.append(
                {"type": "file", "path": path, "size": len(data), "oid": digest[:40], "lfs": lfs}
            )
        self.send_json(files)

    def send_json(self, content):
        body = json.dumps(content).encode()
        self.begin(200, len(body))
        self.wfile.write(body)

    def send_file(self, path, data):
        hub = self.server
        first = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")[0])
        hub.requests.append((path, first))
        cut_at, stall_at, hub.cut_at, hub.stall_at = hub.cut_at, hub.stall_at, None, None
        body = (data[::-1] if hub.damage else data)[first:]
        self.begin(206 if first else 200, len(body))
        self.wfile.write(body[: cut_at or stall_at])
        if stall_at:
            self.rfile.read(1)
            hub.hung_up.set()

    def begin(self, status, length, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": length, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(home, monkeypatch):
    """A mock Hub that the download process is pointed at, with none of the user's tokens."""
    with MockHub() as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(home / "huggingface"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("HF_TOKEN", "HF_HUB_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
