"""The int16 kernel against PyTorch's float32, on made-up networks. test_encoder.py has the real ones."""

import platform
import shutil
import subprocess

import numpy as np
import pytest
import torch

from gose.models.devices import CPU
from gose.models.encoder import kernel
from gose.models.encoder.checkpoint import Checkpoint
from gose.models.encoder.encoder import Encoder
from gose.models.encoder.esm2 import fastest_layers
from gose.models.encoder.torch_layers import TorchLayers
from gose.models.encoder.weights import Weights
from support import ROOT, SMALL_ENCODER, require

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the kernel is for x86")


def network(width, heads, draw=torch.randn, gain=1.0):
    torch.manual_seed(0)
    shapes = {f"attention.self.{part}": (width, width) for part in ("query", "key", "value")}
    shapes |= {
        "attention.output.dense": (width, width),
        "attention.LayerNorm": (width,),
        "LayerNorm": (width,),
    }
    shapes |= {"intermediate.dense": (4 * width, width), "output.dense": (width, 4 * width)}
    shapes = {f"layer.0.{name}": shape for name, shape in shapes.items()} | {"emb_layer_norm_after": (width,)}
    tensors = {
        "embeddings.word_embeddings.weight": torch.randn(33, width),
        "encoder.layer.0.attention.self.rotary_embeddings.inv_freq": torch.logspace(
            0, -4, width // heads // 2
        ),
    }
    for name, shape in shapes.items():
        tensors[f"encoder.{name}.weight"] = draw(shape) * (gain / shape[1] ** 0.5 if shape[1:] else 1)
        tensors[f"encoder.{name}.bias"] = draw(shape[0]) * 0.1
    return Weights(Checkpoint("made up", None, 1, heads, False, tensors))


@pytest.fixture(scope="module", params=[*kernel.INSTRUCTION_SETS.values(), "16 lanes, emulated"])
def library(request, tmp_path_factory):
    if request.param in kernel.INSTRUCTION_SETS.values():
        if torch.backends.cpu.get_cpu_capability().startswith("AVX"):
            require("AVX2" in kernel.kernels(), "The compiled kernel")
        return kernel.kernels().get(request.param) or pytest.skip(f"the processor lacks {request.param}")
    require(shutil.which("cc"), "A C compiler")
    folder = tmp_path_factory.mktemp("emulated")
    shutil.copy(ROOT / "tests" / "data" / "avx512.h", folder / "immintrin.h")
    options = ["-O1", "-shared", "-fPIC", "-DWITH_AVX512", "-Wno-psabi", "-I", folder, "-o", folder / "k.so"]
    subprocess.run(["cc", *options, ROOT / "models" / "encoder" / "kernel.c", "-lm"], check=True)
    return kernel.load(str(folder / "k.so"))


def relative_error(library, lengths, *shape, **options):
    fast = kernel.KernelLayers(network(*shape, **options), library, "")
    exact = TorchLayers(network(*shape, **options), CPU, torch.float32)
    start = torch.randn(sum(lengths), shape[0])
    found, expected = start.clone(), start.clone()
    fast.advance(found, lengths, slice(1))
    exact.advance(expected, lengths, slice(1))
    return ((found - expected).norm(dim=1) / (expected - start).norm(dim=1)).max()


@pytest.mark.parametrize("shape", [(32, 4), (32, 2), (96, 4), (64, 2), (128, 2), (128, 1)])
def test_every_head_width_and_every_way_to_end_a_tile(library, shape):
    assert relative_error(library, [*range(1, 34), 65, 97], *shape) < 2e-3


def test_a_full_window(library):
    assert relative_error(library, [1024], 32, 2) < 2e-3


def lone_entries(shape):
    values = torch.randn(shape)
    return values * (values.abs() == values.abs().amax(dim=-1, keepdim=True)) if values.dim() == 2 else values


@pytest.mark.parametrize(
    "options",
    [{"draw": torch.ones}, {"draw": lone_entries}, {"gain": 6.0}, {"gain": 0.0}],
    ids=["parallel rows", "one entry a row", "sharp attention", "zero weights"],
)
def test_no_sum_overflows(library, options):
    assert relative_error(library, [70], 64, 4, **options) < 0.02


def test_pytorch_does_the_work_without_a_kernel_that_fits(monkeypatch, small_encoder):
    assert fastest_layers(network(48, 2), CPU, "fast").arithmetic == "float32"
    monkeypatch.setattr(kernel, "kernels", dict)
    encoder = Encoder(SMALL_ENCODER, device="cpu")
    assert encoder.arithmetic == "float32"
    assert np.allclose(next(encoder.embed(["MKT"])), next(small_encoder.embed(["MKT"])), atol=0.02)
