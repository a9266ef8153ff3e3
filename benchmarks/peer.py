"""fair-esm, the reference implementation of ESM2, with the weights that gose loads."""

import re
from collections.abc import Sequence

import torch
from esm.data import FastaBatchedDataset
from esm.model.esm2 import ESM2
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from gose.models.encoder.checkpoint import load_checkpoint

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


def load_fair_esm(name: str) -> ESM2:
    checkpoint = load_checkpoint(name)
    weights = {}
    for key, tensor in load_file(
        hf_hub_download(name, "model.safetensors", revision=checkpoint.revision)
    ).items():
        for pattern, replacement in _FROM_HUGGING_FACE.items():
            key = re.sub(pattern, replacement, key)
        if not key.startswith("embeddings.position"):
            weights[key] = tensor
    weights["lm_head.weight"] = weights["embed_tokens.weight"]
    model = ESM2(checkpoint.layers, weights["embed_tokens.weight"].shape[1], checkpoint.heads)
    model.load_state_dict(weights)
    return model.eval()


def padding_share(sequences: Sequence[str]) -> float:
    """A small sample has fewer proteins of like length than a proteome has, and so more padding."""
    padded = sum(len(batch) * max(len(sequences[i]) for i in batch) for batch in _batches(sequences))
    return 1 - sum(map(len, sequences)) / padded


def _batches(sequences: Sequence[str]) -> list[list[int]]:
    return FastaBatchedDataset(range(len(sequences)), sequences).get_batch_indices(4096, extra_toks_per_seq=1)


@torch.no_grad()
def embed_as_deepgo2_does(model: ESM2, sequences: Sequence[str]) -> torch.Tensor:
    """Length-sorted, padded batches of 4,096 tokens. Returns each protein's mean of the last layer."""
    convert = model.alphabet.get_batch_converter(1022)
    means = torch.empty(len(sequences), model.embed_dim)
    for batch in _batches(sequences):
        *_, tokens = convert([(i, sequences[i]) for i in batch])
        outputs = model(tokens, repr_layers=[model.num_layers])["representations"][model.num_layers]
        for i, output in zip(batch, outputs, strict=True):
            means[i] = output[1 : min(len(sequences[i]), 1022) + 1].mean(dim=0)
    return means
