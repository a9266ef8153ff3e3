"""Builds the encoder's kernel, once for each instruction set. All else is in pyproject.toml."""

import platform

from setuptools import Extension, setup

FLAGS = {"avx2": ["-mavx2"], "avx512": ["-mavx512f", "-mavx512vnni", "-DWITH_AVX512"]}

setup(
    ext_modules=[
        Extension(
            f"gose.models.encoder._{name}",
            sources=["models/encoder/kernel.c"],
            depends=["models/encoder/lanes.h", "models/encoder/products.h"],
            # At -O3, GCC unrolls the tile until it is slower.
            extra_compile_args=["-O2", "-mfma", "-fno-math-errno", *flags],
            libraries=["m"],
            optional=True,  # Without a compiler, PyTorch does the work.
        )
        for name, flags in FLAGS.items()
        if platform.machine() == "x86_64"
    ]
)
