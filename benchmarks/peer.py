"""Other implementations of ESM2, with the weights that gose loads. Each imports only what it needs.

python -m benchmarks.peer fair-esm|transformers|esm-cpp DEVICE ENCODER FASTA
python -m benchmarks.peer peak DEVICE
"""

import json
import re
import sys
import time
from pathlib import Path

from huggingface_hub import hf_hub_download

_FROM_HUGGING_FACE = {
    r"^esm\.(encoder\.)?": "",
    r"^embeddings\.word_embeddings": "embed_tokens",
    r"^layer\.": "layers.",
    r"attention\.self\.(q|k|v)(uery|ey|alue)": r"self_attn.\1_proj",
    r"attention\.self\.rotary_embeddings": "self_attn.rot_emb",
    r"attention\.output\.dense": "self_attn.out_proj",
    r"attention\.LayerNorm": "self_attn_layer_norm",
    r"intermediate\.dense": "fc1",
    r"output\.dense": "fc2",
    r"LayerNorm": "final_layer_norm",
}


def load_fair_esm(name: str):
    from esm.model.esm2 import ESM2
    from safetensors.torch import load_file

    config, weights = json.loads(Path(hf_hub_download(name, "config.json")).read_text()), {}
    for key, tensor in load_file(hf_hub_download(name, "model.safetensors")).items():
        for pattern, replacement in _FROM_HUGGING_FACE.items():
            key = re.sub(pattern, replacement, key)
        if not key.startswith("embeddings.position"):
            weights[key] = tensor
    weights["lm_head.weight"] = weights["embed_tokens.weight"]
    model = ESM2(config["num_hidden_layers"], config["hidden_size"], config["num_attention_heads"])
    model.load_state_dict(weights)
    return model.eval()


def fair_esm(device: str, name: str, sequences: list[str]) -> None:
    """As deepgo2 runs it: length-sorted, padded batches of 4,096 tokens."""
    import torch
    from esm.data import FastaBatchedDataset

    model, padded = load_fair_esm(name).to(device), 0
    convert = model.alphabet.get_batch_converter(1022)
    for batch in FastaBatchedDataset(sequences, sequences).get_batch_indices(4096, extra_toks_per_seq=1):
        *_, tokens = convert([(i, sequences[i]) for i in batch])
        with torch.no_grad():
            outputs = model(tokens.to(device), repr_layers=[model.num_layers])["representations"]
        for i, output in zip(batch, outputs[model.num_layers].cpu(), strict=True):
            output[1 : len(sequences[i]) + 1].mean(dim=0)
        padded += len(batch) * (tokens.shape[1] - 2)
    # A sample has fewer proteins of like length than a proteome has, and so more padding.
    print(f"{1 - sum(map(len, sequences)) / padded:.0%} of fair-esm's tokens are padding.", file=sys.stderr)


def transformers(device: str, name: str, sequences: list[str]) -> None:
    """One protein at a time, which on a CPU is faster than padded batches."""
    import torch
    from transformers import AutoTokenizer, EsmModel

    tokenize = AutoTokenizer.from_pretrained(name)
    model = EsmModel.from_pretrained(name, add_pooling_layer=False, use_kernels=False).to(device)
    with torch.inference_mode():
        for sequence in sequences:
            output = model(**tokenize(sequence, return_tensors="pt").to(device)).last_hidden_state
            output[0, 1:-1].mean(dim=0).cpu()


def esm_cpp(_: str, name: str, sequences: list[str]) -> None:
    """Packed batches, in float32, which is what its makers advise for this size."""
    import esm_cpp
    import numpy as np

    model = esm_cpp.Model.load_from_safetensors(hf_hub_download(name, "model.safetensors"))
    encode = esm_cpp.Tokenizer().encode
    model.forward_scheduled([np.array(encode(sequence), dtype=np.int32) for sequence in sequences])


def peak(device: str) -> None:
    """Operations a second in the best of some large float32 products."""
    import torch

    size, seconds = 2048 if device == "cpu" else 8192, []
    matrix = torch.randn(size, size, device=device)
    for _ in range(20):
        started = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - started)
    print(2 * size**3 / min(seconds), file=sys.stderr)


if __name__ == "__main__":
    tool, device, *rest = sys.argv[1:]
    if tool == "peak":
        peak(device)
    else:
        run = {"fair-esm": fair_esm, "transformers": transformers, "esm-cpp": esm_cpp}[tool]
        run(device, rest[0], Path(rest[1]).read_text().split()[1::2])
