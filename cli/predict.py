"""`gose predict`"""

import gc
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from gose.cli import options as shared
from gose.cli.console import Progress, count, note
from gose.settings import DEFAULT_SLIM, check_precision


def predict(
    fasta: shared.Fasta,
    output: shared.Output = None,
    format_name: shared.FormatName = None,
    also: shared.Also = None,
    threshold: shared.Threshold = None,
    ancestors: shared.Ancestors = False,
    aggregate: shared.Aggregate = "mean",
    precision: shared.Precision = "fast",
    taxon: shared.Taxon = None,
    zero_shot: shared.ZeroShot = False,
    terms: shared.Terms = None,
    genes: shared.Genes = None,
    gff: shared.Gff = None,
    slim: shared.Slim = DEFAULT_SLIM,
    translate: shared.Translate = False,
    genetic_code: shared.GeneticCode = None,
    interactions: shared.Interactions = None,
    min_score: shared.MinScore = None,
    domains: shared.Domains = None,
    functions: shared.Functions = None,
    all_evidence: shared.AllEvidence = False,
    cache: Annotated[
        Path | None,
        Option(help="Keep features in this file, so that later runs skip ESM2.", rich_help_panel="Output"),
    ] = None,
    model: shared.Model = None,
    reference: shared.Reference = None,
    no_reference: shared.NoReference = False,
    taxon_data: shared.TaxonFolder = None,
    encoder: shared.EncoderFolder = None,
    device: shared.Device = "auto",
    threads: shared.Threads = None,
) -> None:
    """Predict GO terms for each protein of a FASTA file. A killed run goes on where it stopped."""
    gc.disable()  # It would walk PyTorch's and GO's objects again and again as they load.
    from gose.cli import preflight
    from gose.cli.outputs import plan_run
    from gose.cli.resume import cache_for, resumable
    from gose.cli.summary import Coverage
    from gose.formats.context import ContextFiles, Contexts
    from gose.formats.streams import is_stream, write_text
    from gose.formats.writers import Options
    from gose.formats.writers.tables import check_slim
    from gose.models.encoder.cache import FeatureCache
    from gose.prediction import check_threshold
    from gose.taxa.data import TaxonData

    started = time.monotonic()
    check_threshold(threshold)
    check_precision(precision)
    outputs = plan_run(
        fasta, output, format_name, also or [], gff, genes, cache, interactions, domains, functions
    )
    files = ContextFiles(interactions, domains, functions, min_score, all_evidence)
    pack, taxa = shared.chosen_pack(reference, no_reference), TaxonData(taxon_data, note)
    with shared.read_fasta(fasta, translate, genetic_code) as records:
        features, gene_map = preflight.check_run(records, outputs, gff, genes, taxon)
        named = None if taxon is None else taxa.find(taxon)

        from gose import Predictor

        shared.limit_threads(threads)
        aggregate = aggregate.lower()
        predictor = Predictor(
            model,
            aggregate=aggregate,
            zero_shot=zero_shot,
            terms=terms or (),
            reference=pack,
            taxon=named.id if named else None,
            taxon_data=taxa,
            encoder=encoder,
            device=device,
            threads=threads,
            precision=precision,
        )
        gc.freeze()
        gc.enable()
        predictor.model.check_given(files.kinds)
        contexts = Contexts(records, files, note)
        run = partial(predictor.predict_records, networked=bool(interactions))
        preflight.report_pack(predictor.pack)
        asked = predictor.choices.terms
        if zero_shot or not all(predictor.model.trained[predictor.model.position(i)] for i in asked):
            preflight.report_unmarked(outputs)
        options = Options(predictor.model, threshold, ancestors, aggregate, asked, slim, features)
        if any(o.name == "slim" for o in outputs):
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
                closing(run(contexts.attach(records), store, progress.advance)) as predictions,
            ):
                write_text(first.path, first.format.write(coverage.counting(predictions), options, gene_map))
            for other in others:  # These are scored again from the stored features, in little time.
                with closing(run(contexts.attach(records), store)) as predictions:
                    write_text(other.path, other.format.write(predictions, options, gene_map))
        coverage.report(records, time.monotonic() - started)
        if predictor.model.card.features:
            note(f"ESM2 ran in {predictor.encoder}.")
