"""`gose reference …`"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gose.cli import options as shared
from gose.cli.console import Progress, count, note
from gose.errors import InputError
from gose.settings import SWISS_PROT_URL

if TYPE_CHECKING:
    from gose.reference.sources import AnnotatedProteins

app = typer.Typer(
    no_args_is_help=True, help="Make a pack of annotated proteins, whose homologs improve scores."
)

_Folder = Annotated[
    Path | None, Option("-o", "--output", metavar="DIR", help="Default: install it, so that gose uses it.")
]
_Replace = Annotated[bool, Option("--replace", help="Replace the pack that is there.")]


@app.command()
def build(
    fasta: Annotated[list[Path] | None, shared.file("Sequences. Repeatable.")] = None,
    annotations: Annotated[Path | None, shared.file(shared.ANNOTATIONS_HELP)] = None,
    swiss_prot: Annotated[Path | None, shared.file("UniProt's flat file, in place of the two above.")] = None,
    output: _Folder = None,
    name: Annotated[str | None, Option(help="Shown in every result. Default: the source's name.")] = None,
    all_evidence: shared.AllEvidence = False,
    replace: _Replace = False,
    threads: shared.Threads = None,
) -> None:
    """Build a pack from your own files."""
    from gose.reference.sources import from_fasta, from_swiss_prot

    if not (bool(fasta) == bool(annotations) != bool(swiss_prot)):
        raise InputError("Give --fasta with --annotations, or else --swiss-prot.")
    files = [file for file in (annotations, swiss_prot, *(fasta or [])) if file]
    with _target(output, replace) as folder:
        if fasta:
            proteins = from_fasta(fasta, files[0], note, all_evidence=all_evidence)
        else:
            proteins = from_swiss_prot(files[0], note, all_evidence=all_evidence)
        _build(folder, proteins, name or files[0].name.partition(".")[0] or "pack", files, threads)


@app.command()
def download(
    output: _Folder = None,
    url: Annotated[str, Option(help="The Swiss-Prot flat file, or a mirror's copy.")] = SWISS_PROT_URL,
    all_evidence: shared.AllEvidence = False,
    replace: _Replace = False,
    threads: shared.Threads = None,
) -> None:
    """Fetch Swiss-Prot, about 700 MB, and build a pack from it. A stopped download goes on."""
    import hashlib

    from gose import downloads
    from gose.reference.sources import from_swiss_prot

    with _target(output, replace) as folder:
        file = folder / f"swiss-prot-{hashlib.sha256(url.encode()).hexdigest()[:8]}.dat.gz"
        with Progress("Downloading Swiss-Prot", 1) as progress:
            downloads.download(
                url, file, lambda done, total: progress.show(done / total if total else 0, None)
            )
        note("Reading Swiss-Prot.")
        try:
            proteins = from_swiss_prot(file, note, all_evidence=all_evidence)
        except InputError:
            file.unlink()  # Or every later try would stop at it.
            raise
        _build(folder, proteins, "swiss-prot", [file], threads)
        file.unlink()


@app.command()
def card(
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="Default: the pack that gose uses.")
    ] = None,
) -> None:
    """Print a pack's card as JSON: its sources, its size, and what was dropped."""
    from gose.reference.pack import pack_folder, read_pack_card

    print(read_pack_card(pack_folder(folder or True) or Path()).model_dump_json(indent=2))


@contextmanager
def _target(output: Path | None, replace: bool) -> Iterator[Path]:
    from gose.cli.resume import alone_in
    from gose.reference import diamond
    from gose.reference.pack import ANNOTATIONS, CARD, SEQUENCES, installed_folder

    diamond.program()
    folder = output or installed_folder()
    if (folder / CARD).exists():
        if not replace:
            raise InputError(f"{folder} already holds a pack. Add --replace, or choose another folder.")
    elif taken := [file for file in (folder / ANNOTATIONS, folder / SEQUENCES) if file.exists()]:
        raise InputError(f"A pack in {folder} would overwrite {taken[0]}. Choose an empty folder.")
    if not output:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with alone_in(folder, f"building a pack in {folder}"):
        yield folder


def _build(
    folder: Path, proteins: "AnnotatedProteins", name: str, files: list[Path], threads: int | None
) -> None:
    from gose.reference.pack import build_pack, pack_folder

    report_dropped(proteins)
    pack = build_pack(folder, proteins, name=name, sources=files, threads=threads)
    note(f"Pack {pack.id} has {count(pack.annotations, 'annotation')} of {count(pack.proteins, 'protein')}.")
    used = pack_folder()
    if used and used.resolve() == folder.resolve():
        note(f"It is in {folder}, and gose will use it. --no-reference leaves it out.")
    else:
        note(f"Use it with: gose predict FASTA --reference {folder}")


def report_dropped(proteins: "AnnotatedProteins") -> None:
    for reason, rows in proteins.dropped.items():
        note(f"Dropped {count(rows, 'row')} {reason}.")
