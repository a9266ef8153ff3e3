"""Options that several commands share."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from typer import Argument, Option

from gose.errors import InputError

if TYPE_CHECKING:
    from gose.formats.fasta import FastaFile

MACHINE, _INPUT, _SCORES, _OUT = "Model and machine", "Input", "Scores", "Output"
ANNOTATIONS_HELP = "GAF, or rows of a protein and a GO id."
TAXON_HELP = "The organism: an NCBI id or name, or a clade such as plants."
FASTA_HELP = "Proteins, plain or gzipped. - is standard input."
_FORMAT_HELP = (
    "tsv, csv, jsonl, cafa, gaf, gff3, topgo, goatools, clusterprofiler, clusterprofiler-names, gmt, wego, "
    "revigo, slim, ec, deepgo2, background or report. Default: by the name of the file, else tsv."
)

Fasta = Annotated[str, Argument(metavar="FASTA", help=FASTA_HELP)]
Model = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="A model bundle. Default: GOSE_MODEL, or the one that ships.",
        rich_help_panel=MACHINE,
    ),
]
EncoderFolder = Annotated[
    str | None,
    Option(
        metavar="DIR",
        help="A folder with the model's ESM2 weights. Default: GOSE_ENCODER, or download them once.",
        rich_help_panel=MACHINE,
    ),
]
EncoderName = Annotated[
    str,
    Option(
        metavar="NAME",
        envvar="GOSE_ENCODER",
        help="ESM2, by Hugging Face name or folder.",
        rich_help_panel=MACHINE,
    ),
]
Layers = Annotated[
    list[int] | None,
    Option(
        "--layer",
        help="A layer to average. Repeat it for more. Default: the one at three quarters, and the last.",
        rich_help_panel=MACHINE,
    ),
]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.", rich_help_panel=MACHINE)]
Threads = Annotated[
    int | None,
    Option(min=1, max=1024, help="CPU cores to use. Default: all that it may.", rich_help_panel=MACHINE),
]
Translate = Annotated[bool, Option("--translate", help="Translate coding sequences.", rich_help_panel=_INPUT)]
GeneticCode = Annotated[
    int | None, Option(help="Translate with this NCBI table, not the standard one.", rich_help_panel=_INPUT)
]
Output = Annotated[
    Path | None, Option("-o", "--output", help="Default: standard output.", rich_help_panel=_OUT)
]
FormatName = Annotated[str | None, Option("--format", help=_FORMAT_HELP, rich_help_panel=_OUT)]
Also = Annotated[
    list[str] | None,
    Option(metavar="FORMAT=FILE", help="Another output of the same run. Repeatable.", rich_help_panel=_OUT),
]
Threshold = Annotated[
    float | None,
    Option(help="The lowest score to report, 0 to 1. Default: the model's.", rich_help_panel=_OUT),
]
Ancestors = Annotated[bool, Option("--ancestors", help="Report general terms too.", rich_help_panel=_OUT)]
Aggregate = Annotated[
    str, Option(help="mean, min (true in every model) or max (true in some).", rich_help_panel=_SCORES)
]
Precision = Annotated[
    str,
    Option(
        help="fast (16-bit products in ESM2) or exact (float32).",
        parser=str.lower,
        metavar="TEXT",
        rich_help_panel=_SCORES,
    ),
]
Genes = Annotated[
    Path | None, Option(help="Merge isoforms by this GFF3 or two-column map.", rich_help_panel=_OUT)
]
Gff = Annotated[Path | None, Option(help="For gff3: the file to add terms to.", rich_help_panel=_OUT)]
Taxon = Annotated[
    str | None,
    Option(metavar="ID", help=f"{TAXON_HELP} Default: each header's OX=.", rich_help_panel=_SCORES),
]
TaxonFolder = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="Lineages and GO's taxon constraints. Default: GOSE_TAXON_DATA, or download them once.",
        rich_help_panel=MACHINE,
    ),
]
ZeroShot = Annotated[
    bool, Option("--zero-shot", help="Score untrained classes too, by their axioms.", rich_help_panel=_SCORES)
]
Terms = Annotated[
    list[str] | None,
    Option(
        "--term",
        metavar="ID",
        help="Report only this class, trained or not. Repeatable.",
        rich_help_panel=_SCORES,
    ),
]
Reference = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="A reference pack. Default: GOSE_REFERENCE, or the installed one if there is one.",
        rich_help_panel=MACHINE,
    ),
]
NoReference = Annotated[bool, Option("--no-reference", help="Use no pack.", rich_help_panel=MACHINE)]
Slim = Annotated[str, Option(help="For slim: the GO subset.", rich_help_panel=_OUT)]
AllEvidence = Annotated[
    bool, Option("--all-evidence", help="Keep annotations that are not experimental, such as IEA.")
]


Interactions = Annotated[
    Path | None,
    Option(
        exists=True,
        dir_okay=False,
        help="An edge list, STRING's links or a BioGRID table.",
        rich_help_panel=_INPUT,
    ),
]
MinScore = Annotated[
    float | None,
    Option(help="The lowest score of an interaction. For STRING, 700 by default.", rich_help_panel=_INPUT),
]
Domains = Annotated[
    Path | None,
    Option(
        exists=True, dir_okay=False, help="InterProScan's TSV or UniProt's flat file.", rich_help_panel=_INPUT
    ),
]
Functions = Annotated[
    Path | None,
    Option(
        exists=True,
        dir_okay=False,
        help=f"Known MF, for deepgogatmf-se: {ANNOTATIONS_HELP}",
        rich_help_panel=_INPUT,
    ),
]


def with_options(
    options: Mapping[str, tuple[Any, str]], panel: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each name, with a type and a help. Those that are set come as `chosen`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**arguments: object) -> None:
            given = {name: arguments.pop(name) for name in options}
            command(**arguments, chosen={name: value for name, value in given.items() if value is not None})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "chosen"]
        for name, (kind, text) in options.items():
            flag = name.replace("_", "-")
            flags = f"--{flag}/--no-{flag}" if kind is bool else f"--{flag}"
            option = Option(flags, help=text, rich_help_panel=panel, show_default=False)
            annotation = cast(Any, Annotated)[kind | None, option]
            own.append(inspect.Parameter(name, own[-1].KEYWORD_ONLY, default=None, annotation=annotation))
        run.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
        return run

    return decorate


def file(help: str) -> Any:
    return Option(exists=True, dir_okay=False, help=help)


def chosen_pack(reference: Path | None, no_reference: bool) -> Path | Literal[False] | None:
    if reference and no_reference:
        raise InputError("Give --reference or --no-reference, not both.")
    return False if no_reference else reference


def chosen_code(translate: bool, genetic_code: int | None) -> int | None:
    return 1 if translate and genetic_code is None else genetic_code


def read_fasta(fasta: str, translate: bool, genetic_code: int | None) -> "FastaFile":
    from gose.formats.fasta import FastaFile

    return FastaFile(fasta, genetic_code=chosen_code(translate, genetic_code))


def limit_threads(threads: int | None) -> None:
    import torch

    from gose.models.devices import usable_cores

    torch.set_num_threads(threads or usable_cores())
