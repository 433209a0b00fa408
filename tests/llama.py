"""A real llama.cpp server on loopback, with a model so small that it tests the protocol and never the quality."""

import asyncio
import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from simwright.store.files import locked

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
API_KEY = "key-of-the-test-server"
CONTEXT = 8192
_CACHE = Path.home() / ".cache/simwright-tests"
_PREFIX, _WEIGHTS = _CACHE / "llama.cpp", _CACHE / "SmolLM2-135M-Instruct.gguf"
# An environment cannot be moved into place, so this file says that it is whole.
_INSTALLED = _PREFIX / "installed"


def lacks():
    if os.environ.get("SIMWRIGHT_TESTS_MUST_RUN") or (_INSTALLED.exists() and _WEIGHTS.exists()):
        return None
    return "downloads llama.cpp and a small model; set SIMWRIGHT_TESTS_MUST_RUN=1"


async def _install():
    import rattler

    config = rattler.Config.load_from_default_locations("simwright")
    gateway, machine = rattler.Gateway.from_config(config), rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["llama.cpp * cpu*"], gateway, virtual_packages=machine)
    shutil.rmtree(_PREFIX, ignore_errors=True)
    await rattler.install(records, _PREFIX, show_progress=False, config=config)
    _INSTALLED.touch()


def _tensors(path):
    """Those of a safetensors file in bfloat16, which is the top half of a float32."""
    import numpy as np

    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = np.memmap(path, np.uint16, "r", file.tell())
    header.pop("__metadata__", None)
    for name, tensor in header.items():
        assert tensor["dtype"] == "BF16"
        start, end = tensor["data_offsets"]
        yield name, (data[start // 2 : end // 2].astype(np.uint32) << 16).view(np.float32).reshape(tensor["shape"])


def _convert(source, target):
    import gguf

    config = json.loads((source / "config.json").read_bytes())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in _tensors(source / "model.safetensors"):
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, not the two halves of a head
            values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        # Eight bits a weight halve the file and the memory.
        kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _download():
    from huggingface_hub import hf_hub_download

    source = _CACHE / "download"
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        hf_hub_download(MODEL, name, local_dir=source, token=False)
    _convert(source, source / _WEIGHTS.name)
    (source / _WEIGHTS.name).replace(_WEIGHTS)
    shutil.rmtree(source)


def _prepare():
    if not _INSTALLED.exists():
        asyncio.run(_install())
    if not _WEIGHTS.exists():
        _download()


def _is_ready(port):
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200


@contextmanager
def running():
    """Yields the address, which is the base URL for Anthropic's protocol. That for OpenAI's has /v1 after it."""
    assert not lacks(), lacks()
    _CACHE.mkdir(parents=True, exist_ok=True)
    with locked(_CACHE / "llama.lock", wait=1800):
        if not (_INSTALLED.exists() and _WEIGHTS.exists()):
            # In a process of its own, so that the downloaders' threads and memory do not stay with the tests.
            subprocess.run([sys.executable, __file__], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [_PREFIX / "bin/llama-server", "--model", _WEIGHTS, "--alias", MODEL, "--offline", "--jinja"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--api-key", API_KEY, "--ctx-size", str(CONTEXT)]
    # One thread, since several wait for each other in a spin while other tests hold the cores.
    command += ["--parallel", "1", "--threads", "1"]
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + 120
            while not _is_ready(port):
                assert server.poll() is None and time.monotonic() < deadline, Path(log.name).read_text()[-2000:]
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()  # it would finish an answer first, and has nothing to save


if __name__ == "__main__":
    _prepare()
