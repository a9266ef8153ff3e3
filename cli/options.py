"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from gose.formats.fasta import FastaFile

_MACHINE, _INPUT = "Model and machine", "Input"

Fasta = Annotated[str, Argument(metavar="FASTA", help="Proteins, plain or gzipped. - is standard input.")]
Model = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="A model bundle. Default: GOSE_MODEL, or the one that ships.",
        rich_help_panel=_MACHINE,
    ),
]
EncoderFolder = Annotated[
    str | None,
    Option(
        metavar="DIR",
        help="A folder with the model's ESM2 weights. Default: GOSE_ENCODER, or download them once.",
        rich_help_panel=_MACHINE,
    ),
]
EncoderName = Annotated[
    str,
    Option(
        metavar="NAME",
        envvar="GOSE_ENCODER",
        help="ESM2, by Hugging Face name or folder.",
        rich_help_panel=_MACHINE,
    ),
]
Layers = Annotated[
    list[int] | None,
    Option(
        "--layer",
        help="A layer to average. Repeat it for more. Default: the one at three quarters, and the last.",
        rich_help_panel=_MACHINE,
    ),
]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.", rich_help_panel=_MACHINE)]
Threads = Annotated[
    int | None, Option(min=1, max=1024, help="CPU cores to use. Default: all.", rich_help_panel=_MACHINE)
]
Translate = Annotated[bool, Option("--translate", help="Translate coding sequences.", rich_help_panel=_INPUT)]
GeneticCode = Annotated[
    int | None, Option(help="Translate with this NCBI table, not the standard one.", rich_help_panel=_INPUT)
]
AllEvidence = Annotated[
    bool, Option("--all-evidence", help="Keep the rows of a GAF that are not experimental, such as IEA.")
]


def read_fasta(fasta: str, translate: bool, genetic_code: int | None) -> "FastaFile":
    from gose.formats.fasta import FastaFile

    return FastaFile(fasta, genetic_code=1 if translate and genetic_code is None else genetic_code)


def limit_threads(threads: int | None) -> None:
    import torch

    if threads:
        torch.set_num_threads(threads)
