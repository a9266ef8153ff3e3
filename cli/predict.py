"""`gose predict`"""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gose.cli import options as shared
from gose.cli.console import Progress, count, duration, note
from gose.errors import InputError
from gose.settings import DEFAULT_SLIM

if TYPE_CHECKING:
    from gose.cli.outputs import Output
    from gose.formats.fasta import FastaFile
    from gose.formats.writers import Options
    from gose.prediction import Prediction

_FORMAT_HELP = (
    "tsv, csv, jsonl, cafa, gaf, gff3, topgo, goatools, clusterprofiler, clusterprofiler-names, gmt, wego, "
    "revigo, slim, ec, deepgo2, background or report. Default: by the name of the file, else tsv."
)
_OUT = "Output"


def predict(
    fasta: Annotated[str, Argument(metavar="FASTA", help="Proteins, plain or gzipped. - is standard input.")],
    output: Annotated[
        Path | None, Option("-o", "--output", help="Default: standard output.", rich_help_panel=_OUT)
    ] = None,
    format_name: Annotated[str | None, Option("--format", help=_FORMAT_HELP, rich_help_panel=_OUT)] = None,
    also: Annotated[
        list[str] | None,
        Option(
            metavar="FORMAT=FILE", help="Another output of the same run. Repeatable.", rich_help_panel=_OUT
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        Option(min=0, max=1, help="The lowest score to report. Default: the model's.", rich_help_panel=_OUT),
    ] = None,
    ancestors: Annotated[
        bool, Option("--ancestors", help="Report general terms too.", rich_help_panel=_OUT)
    ] = False,
    aggregate: Annotated[
        str, Option(help="mean, min (true in every model) or max (true in some).", rich_help_panel=_OUT)
    ] = "mean",
    genes: Annotated[
        Path | None, Option(help="Merge isoforms by this GFF3 or two-column map.", rich_help_panel=_OUT)
    ] = None,
    gff: Annotated[
        Path | None, Option(help="For gff3: the file to add terms to.", rich_help_panel=_OUT)
    ] = None,
    taxon: Annotated[
        int | None,
        Option(min=1, help="For gaf: the NCBI taxon id. It filters nothing.", rich_help_panel=_OUT),
    ] = None,
    slim: Annotated[str, Option(help="For slim: the GO subset.", rich_help_panel=_OUT)] = DEFAULT_SLIM,
    translate: shared.Translate = False,
    genetic_code: shared.GeneticCode = None,
    cache: Annotated[
        Path | None,
        Option(help="Keep features in this file, so that later runs take seconds.", rich_help_panel=_OUT),
    ] = None,
    model: shared.Model = None,
    encoder: shared.EncoderFolder = None,
    device: shared.Device = "auto",
    threads: shared.Threads = None,
) -> None:
    """Predict GO terms for each protein of a FASTA file. A killed run goes on where it stopped."""
    from gose.cli.outputs import plan_outputs
    from gose.cli.resume import cache_for, resumable
    from gose.cli.summary import report_records
    from gose.formats.genes import read_gene_map
    from gose.formats.gff3 import Gff3
    from gose.formats.streams import is_stream, write_text
    from gose.formats.writers import Options
    from gose.formats.writers.tables import check_slim
    from gose.models.encoder.cache import FeatureCache

    started = time.monotonic()
    outputs = plan_outputs(output, format_name, also or [], filter(None, (Path(fasta), genes, gff, cache)))
    if any(o.is_format("gff3") for o in outputs) != bool(gff):
        raise InputError("--format gff3 and --gff go together: the terms are added to your own GFF3 file.")
    with shared.read_fasta(fasta, translate, genetic_code) as records:
        gene_map = read_gene_map(genes, records.ids) if genes else None
        features = Gff3(gff) if gff else None
        notes = _unmatched(records.ids, gene_map.__contains__, genes) if gene_map else []
        if features:
            names = [gene for protein in records.ids for gene in (gene_map or {}).get(protein, [protein])]
            notes += _unmatched(list(dict.fromkeys(names)), features.has, gff)
        _check_taxa(records, outputs, taxon)

        from gose import Predictor

        shared.limit_threads(threads)
        predictor = Predictor(
            model, aggregate=aggregate.lower(), encoder=encoder, device=device, threads=threads
        )
        options = Options(predictor.model, threshold, ancestors, predictor.aggregate, taxon, slim, features)
        if any(o.is_format("slim") for o in outputs):
            check_slim(options)
        first, *others = outputs
        settled, covered = first.format.settle(options), Counter[str]()
        beside = first.path if first.path and not is_stream(first.path) else None
        with resumable(
            FeatureCache(cache) if cache else cache_for(beside, records), keep=bool(cache)
        ) as store:
            label = f"Predicting {count(len(records), 'protein')}"
            # A bar would be drawn across results that go to the same terminal.
            with Progress(label, records.residues, bar=bool(beside) or not sys.stdout.isatty()) as progress:
                predictions = _counted(
                    predictor.predict_records(records, store, progress.advance), settled, covered
                )
                write_text(first.path, first.format.write(predictions, options, gene_map))
            for other in others:
                write_text(
                    other.path,
                    other.format.write(predictor.predict_records(records, store), options, gene_map),
                )
        for line in notes:
            note(line)
        skipped = report_records(records)
    by_aspect = ", ".join(f"{aspect} {covered[aspect]:,}" for aspect in predictor.model.card.thresholds)
    note(
        f"{count(len(records), 'record')} in {duration(time.monotonic() - started)}: "
        f"{covered['any']:,} with terms ({by_aspect}), "
        f"{len(records) - covered['any'] - skipped:,} with none above the threshold, {skipped:,} skipped."
    )
    note(f"Used {settled.provenance}.")


def _counted(
    predictions: Iterable["Prediction"], options: "Options", covered: Counter[str]
) -> Iterator["Prediction"]:
    for prediction in predictions:
        if aspects := {term.aspect for term in prediction.terms(options.threshold)}:
            covered.update([*aspects, "any"])
        yield prediction


def _unmatched(names: list[str], matches: Callable[[str], bool], file: Path | None) -> list[str]:
    missing = [name for name in names if not matches(name)]
    if len(missing) == len(names):
        raise InputError(f"{file} has no feature for any of the ids, which look like {names[0]!r}.")
    return [f"Not found in {file}: {count(len(missing), 'id')}, such as {missing[0]}."] if missing else []


def _check_taxa(records: "FastaFile", outputs: list["Output"], taxon: int | None) -> None:
    from gose.formats.writers.annotation import taxon_of

    if any(output.is_format("gaf") for output in outputs):
        for record in records:
            if not record.skipped:
                taxon_of(record, taxon)
    elif taxon:
        note("--taxon only fills a column of GAF. It does not change these results.")
