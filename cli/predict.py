"""`gose predict`"""

import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from gose.cli import options as shared
from gose.cli.console import Progress, count
from gose.errors import InputError
from gose.settings import DEFAULT_SLIM

_FORMAT_HELP = (
    "tsv, csv, jsonl, cafa, gaf, gff3, topgo, goatools, clusterprofiler, clusterprofiler-names, gmt, wego, "
    "revigo, slim, ec, deepgo2, background or report. Default: by the name of the file, else tsv."
)
_OUT = "Output"


def predict(
    fasta: shared.Fasta,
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
        Option(help="The lowest score to report, 0 to 1. Default: the model's.", rich_help_panel=_OUT),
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
        Option(help="Keep features in this file, so that later runs skip ESM2.", rich_help_panel=_OUT),
    ] = None,
    model: shared.Model = None,
    encoder: shared.EncoderFolder = None,
    device: shared.Device = "auto",
    threads: shared.Threads = None,
) -> None:
    """Predict GO terms for each protein of a FASTA file. A killed run goes on where it stopped."""
    from gose.cli import preflight
    from gose.cli.outputs import plan_outputs
    from gose.cli.resume import cache_for, resumable
    from gose.cli.summary import Coverage
    from gose.formats.streams import is_stream, write_text
    from gose.formats.writers import Options
    from gose.formats.writers.tables import check_slim
    from gose.models.encoder.cache import FeatureCache
    from gose.prediction import check_threshold

    started = time.monotonic()
    check_threshold(threshold)
    if (format_name or "").lower() == "deepgo2" and not output and Path(fasta).is_file():
        output = Path(fasta).with_suffix("")  # Beside the input, as deepgo2 names them.
    outputs = plan_outputs(output, format_name, also or [], filter(None, (Path(fasta), genes, gff, cache)))
    if any(o.is_format("gff3") for o in outputs) != bool(gff):
        raise InputError("--format gff3 and --gff go together: the terms are added to your own GFF3 file.")
    with shared.read_fasta(fasta, translate, genetic_code) as records:
        gene_map = preflight.matched_genes(genes, records) if genes else None
        features = preflight.matched_gff(gff, records, gene_map) if gff else None
        preflight.check_taxa(records, outputs, taxon)

        from gose import Predictor

        shared.limit_threads(threads)
        aggregate = aggregate.lower()
        predictor = Predictor(model, aggregate=aggregate, encoder=encoder, device=device, threads=threads)
        options = Options(predictor.model, threshold, ancestors, aggregate, taxon, slim, features)
        if any(o.is_format("slim") for o in outputs):
            check_slim(options)
        first, *others = outputs
        coverage = Coverage(first.format.settle(options))
        file = first.path if first.path and not is_stream(first.path) else None
        store = FeatureCache(cache) if cache else cache_for(file, records)
        label = f"Predicting {count(len(records), 'protein')}"
        # A bar would be drawn across results that go to the same terminal.
        bar = bool(file) or not sys.stdout.isatty()
        with resumable(store, keep=bool(cache)):
            with (
                Progress(label, records.residues, bar=bar) as progress,
                closing(predictor.predict_records(records, store, progress.advance)) as predictions,
            ):
                write_text(first.path, first.format.write(coverage.counting(predictions), options, gene_map))
            for other in others:  # These are scored again from the stored features, in little time.
                with closing(predictor.predict_records(records, store)) as predictions:
                    write_text(other.path, other.format.write(predictions, options, gene_map))
        coverage.report(records, time.monotonic() - started)
