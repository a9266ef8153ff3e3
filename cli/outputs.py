"""Decide what to write where, and find what would fail before a long run starts."""

import os
from dataclasses import dataclass
from pathlib import Path

from gose.errors import InputError
from gose.formats.streams import is_stream
from gose.formats.writers import Format, find_format
from gose.ontology.go import ASPECTS

_SUFFIXES = {".gff": "gff3", **{f".{name}": name for name in ("csv", "jsonl", "gaf", "gff3", "gmt", "cafa")}}


@dataclass(frozen=True)
class Output:
    name: str  # Of the format.
    path: Path | None  # None for standard output.

    def __post_init__(self) -> None:
        find_format(self.name)

    @property
    def format(self) -> Format:
        return find_format(self.name)


def plan_run(
    fasta: str,
    path: Path | None,
    format_name: str | None,
    also: list[str],
    gff: Path | None,
    *inputs: Path | None,
) -> list[Output]:
    if (format_name or "").lower() == "deepgo2" and not path and Path(fasta).is_file():
        path = Path(fasta).with_suffix("")  # Beside the input, as deepgo2 names them.
    path = None if str(path) == "-" else path
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
    outputs = _expand(format_name or _SUFFIXES.get(suffix, "tsv"), path)
    for request in also:
        name, _, target = request.partition("=")
        if not target:
            raise InputError(f"--also takes FORMAT=FILE, such as topgo=genes.map, not {request!r}.")
        outputs += _expand(name, Path(target).expanduser())
    taken = {file.resolve() for file in (Path(fasta), gff, *inputs) if file}
    for file in (output.path for output in outputs if output.path and not is_stream(output.path)):
        if file.resolve() in taken:
            raise InputError(f"{file} is already an input or an output of this run. Choose another name.")
        taken.add(file.resolve())
        check_writable(file)
    if any(output.name == "gff3" for output in outputs) != bool(gff):
        raise InputError("--format gff3 and --gff go together: the terms are added to your own GFF3 file.")
    return outputs


def _expand(format_name: str, path: Path | None) -> list[Output]:
    if format_name.lower() != "deepgo2":
        return [Output(format_name.lower(), path)]
    if path is None or not path.name:
        raise InputError("The deepgo2 format is three files. Give the start of their names with -o.")
    aspects = (aspect.lower() for aspect in ASPECTS)
    return [Output(f"deepgo2-{a}", path.with_name(f"{path.name}_preds_{a}.tsv.gz")) for a in aspects]


def check_writable(file: Path) -> None:
    folder = file.resolve().parent
    if file.is_dir():
        raise InputError(f"{file} is a folder. Give the name of a file.")
    if not folder.is_dir():
        raise InputError(f"Cannot write {file}: the folder {folder} does not exist.")
    if not os.access(folder, os.W_OK) or (file.exists() and not os.access(file, os.W_OK)):
        raise InputError(f"Cannot write {file}: permission denied.")
