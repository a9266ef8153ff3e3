"""`gose embed`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from gose.cli import options as shared
from gose.cli.console import Progress, count, note
from gose.errors import InputError
from gose.settings import DEFAULT_ENCODER


def embed(
    fasta: shared.Fasta,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="A folder for the features.")],
    translate: shared.Translate = False,
    genetic_code: shared.GeneticCode = None,
    encoder: shared.EncoderName = DEFAULT_ENCODER,
    layers: shared.Layers = None,
    device: shared.Device = "auto",
    threads: shared.Threads = None,
    precision: shared.Precision = "fast",
) -> None:
    """Write the ESM2 features of each protein. A killed run goes on where it stopped."""
    from gose.cli.resume import resumable
    from gose.cli.summary import report_records
    from gose.models.encoder.cache import FeatureCache
    from gose.models.encoder.store import feature_files, write_features

    unfinished = output / "features.resume"
    if feature_files(output) and not unfinished.exists():
        raise InputError(f"{output} already holds features. Choose another folder, or empty this one.")
    with shared.read_fasta(fasta, translate, genetic_code) as records:
        from gose.models.encoder.encoder import Encoder

        shared.limit_threads(threads)
        network = Encoder(encoder, layers=layers, device=device, threads=threads, precision=precision)
        output.mkdir(parents=True, exist_ok=True)
        ids = [record.id for record in records if not record.skipped]
        label = f"Embedding {count(len(ids), 'protein')}"
        with resumable(FeatureCache(unfinished)) as cache, Progress(label, records.residues) as progress:
            vectors = network.embed((r.sequence for r in records if not r.skipped), cache, progress.advance)
            with closing(vectors):
                write_features(output, network.recipe, zip(ids, vectors, strict=True))
        report_records(records)
    note(f"{count(len(records), 'record')}: {len(ids):,} embedded in {output}, {records.skipped:,} skipped.")
