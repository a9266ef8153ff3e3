"""`gose data`"""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from gose.cli import options as shared
from gose.cli.console import count, note
from gose.cli.reference import report_dropped
from gose.errors import InputError


def _day(help: str) -> Any:
    return Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=help)


def data(
    swiss_prot: Annotated[
        Path, Argument(metavar="FILE", exists=True, dir_okay=False, help="UniProt's flat file.")
    ],
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="A folder for the sets.")],
    split: Annotated[
        Literal["similarity", "date"] | None, Option(help="Default: by date if dates are given.")
    ] = None,
    valid_from: Annotated[datetime | None, _day("The first day of the validation set.")] = None,
    test_from: Annotated[datetime | None, _day("The first day of the test set.")] = None,
    gaf: Annotated[Path | None, shared.file("Take annotations, and their dates, from this GAF.")] = None,
    share: Annotated[float, Option(min=0.001, max=0.2, help="Of the proteins, in each held-out set.")] = 0.03,
    seed: Annotated[int, Option(min=0)] = 0,
    all_evidence: shared.AllEvidence = False,
    threads: shared.Threads = None,
) -> None:
    """Turn Swiss-Prot into sets to train, validate and test on."""
    from gose.formats.streams import write_text
    from gose.models.function.splits import by_date, by_similarity
    from gose.reference import diamond
    from gose.reference.sources import from_swiss_prot

    dates = [day.date() for day in (valid_from, test_from) if day]
    if (dates or split == "date") and (split == "similarity" or len(dates) < 2 or dates[0] >= dates[1]):
        raise InputError("A split by date, and no other, takes --valid-from and a later --test-from.")
    if taken := sorted(f for start in ("train", "valid", "test") for f in output.glob(f"{start}*.*.gz")):
        raise InputError(f"{taken[0]} is already there. Choose another folder.")
    if not dates:
        diamond.program()
    output.mkdir(parents=True, exist_ok=True)
    proteins = from_swiss_prot(swiss_prot, note, all_evidence=all_evidence, gaf=gaf)
    report_dropped(proteins)
    if dates and not gaf:
        note("The flat file does not date annotations, so each has its entry's date. See --gaf.")
    elif not dates:
        note(f"Comparing {count(len(proteins.records), 'protein')} with each other.")
    splits = by_date(proteins, *dates) if dates else by_similarity(proteins, share, seed, threads)
    for name, terms in splits.items():
        records = (proteins.records[protein] for protein in terms)
        write_text(output / f"{name}.fasta.gz", (f">{r.id} {r.description}\n{r.sequence}\n" for r in records))
        rows = (f"{protein}\t{term}\n" for protein in terms for term in sorted(terms[protein]))
        write_text(output / f"{name}.tsv.gz", ["protein\tterm\n", *rows])
        note(f"{name}: {count(len(terms), 'protein')}.")
