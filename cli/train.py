"""`gose train`"""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from gose.cli import options as shared
from gose.cli.console import Progress, count, note
from gose.errors import InputError
from gose.models.function.settings import Settings
from gose.settings import DEFAULT_ENCODER

_DEFAULT = Settings()


def _setting(help: str) -> Any:
    return Option(help=help, rich_help_panel="Training")


def train(
    annotations: Annotated[Path, shared.file(shared.ANNOTATIONS_HELP)],
    ontology: Annotated[Path, shared.file("GO, in OBO or OWL.")],
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="A folder for the bundle.")],
    fasta: Annotated[list[Path] | None, shared.file("Sequences, for validation too. Repeatable.")] = None,
    features: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="Features that `gose embed` stored.")
    ] = None,
    validation: Annotated[
        list[Path] | None, shared.file("Annotations to validate on. Repeatable. Default: a random tenth.")
    ] = None,
    all_evidence: shared.AllEvidence = False,
    method: Annotated[Literal["deepgo-se"], Option(help="The kind of model.")] = "deepgo-se",
    name: Annotated[str | None, Option(help="Shown in every result. Default: the folder's name.")] = None,
    description: Annotated[str, Option(help="Where the data come from, for the card.")] = "",
    members: Annotated[int, _setting("Models in the ensemble.")] = _DEFAULT.members,
    seed: Annotated[int, _setting("The same seed and data give the same bundle.")] = _DEFAULT.seed,
    min_proteins: Annotated[int, _setting("Rarer classes are left out.")] = _DEFAULT.min_proteins,
    epochs: Annotated[int, _setting("The most passes over the proteins.")] = _DEFAULT.epochs,
    patience: Annotated[int, _setting("Stop after this many epochs with no gain.")] = _DEFAULT.patience,
    width: Annotated[int, _setting("Of the hidden layers.")] = _DEFAULT.width,
    dimension: Annotated[int, _setting("Of the geometry.")] = _DEFAULT.dimension,
    batch_size: Annotated[int, _setting("The most proteins in a step.")] = _DEFAULT.batch_size,
    learning_rate: Annotated[float, _setting("At the peak of the schedule.")] = _DEFAULT.learning_rate,
    weight_decay: Annotated[float, _setting("On the projection's matrices.")] = _DEFAULT.weight_decay,
    dropout: Annotated[float, _setting("In the hidden layers.")] = _DEFAULT.dropout,
    input_dropout: Annotated[float, _setting("On the features.")] = _DEFAULT.input_dropout,
    protein_noise: Annotated[float, _setting("The most of another protein to add.")] = _DEFAULT.protein_noise,
    whitening: Annotated[float, _setting("Of the features, from 0 to 1.")] = _DEFAULT.whitening,
    f1_weight: Annotated[float, _setting("Of the soft F1 loss.")] = _DEFAULT.f1_weight,
    axiom_weight: Annotated[float, _setting("Of the axiom losses.")] = _DEFAULT.axiom_weight,
    taxon_weight: Annotated[float, _setting("Of the loss on forbidden classes.")] = _DEFAULT.taxon_weight,
    taxon_dropout: Annotated[float, _setting("How often the organism is hidden.")] = _DEFAULT.taxon_dropout,
    taxon_data: shared.TaxonFolder = None,
    encoder: shared.EncoderName = DEFAULT_ENCODER,
    layers: shared.Layers = None,
    device: shared.Device = "auto",
    threads: shared.Threads = None,
    precision: shared.Precision = "fast",
) -> None:
    """Train an ensemble, and save it as a bundle for `gose predict --model`. A killed run goes on."""
    settings = Settings.checked(
        {key: value for key, value in locals().items() if key in Settings.model_fields}
    )
    if not fasta and not features:
        raise InputError("Give the proteins, with --fasta or --features.")

    import numpy as np

    from gose.card import TrainingData
    from gose.cli.summary import report_notes
    from gose.formats.annotations import read_annotations
    from gose.formats.streams import sha256
    from gose.models.encoder.cache import FeatureCache
    from gose.models.encoder.encoder import Encoder
    from gose.models.function import inputs
    from gose.models.function.build import Reporter, train_bundle
    from gose.models.function.bundle import check_unused
    from gose.models.function.plausibility import decoys
    from gose.ontology.go_reader import read_go
    from gose.reference.sources import read_records
    from gose.taxa.data import TaxonData

    check_unused(output)
    tables = [annotations, *(validation or [])]
    known = [read_annotations(table, all_evidence=all_evidence) for table in tables]
    wanted = {protein for table in known for protein in table.terms}
    taxa = TaxonData(taxon_data, note)
    records = {
        n: taxa.assign(replace(r, warnings=())) for n, r in read_records(fasta or [], wanted, note).items()
    }
    report_notes(records.values())
    sequences = {protein: record.sequence for protein, record in records.items()}
    go = read_go(ontology, note)
    shared.limit_threads(threads)
    network = Encoder(encoder, layers=layers, device=device, threads=threads, precision=precision)
    vectors = inputs.stored_features(features, wanted, sequences, network, note) if features else {}
    missing = {protein: sequence for protein, sequence in sequences.items() if protein not in vectors}

    with _workspace(output) as workspace:
        fakes = decoys(
            len(vectors) + len(missing), (sequences[p] for p in known[0].terms if p in sequences), seed
        )
        label = f"Embedding {count(len(missing), 'protein')} and {count(len(fakes), 'random sequence')}"
        bar = Progress(label, sum(map(len, [*missing.values(), *fakes])))
        with FeatureCache(workspace / "features.resume") as cache, bar:
            vectors |= zip(missing, network.embed(missing.values(), cache, bar.advance), strict=True)
            fake_features = np.array(list(network.embed(fakes, cache, bar.advance)))
        stems = [table.name.partition(".")[0] for table in tables]
        names = stems if len(set(stems)) == len(stems) else map(str, tables)
        everything, *held = (
            inputs.labelled(n, table, vectors, records, go, note)
            for n, table in zip(names, known, strict=True)
        )
        held = held or [inputs.hold_out(everything, seed)]
        training = inputs.without(everything, held)
        if dropped := len(everything) - len(training):
            note(f"Kept {count(dropped, 'protein')} out of training, for validation.")
        files = {file.name: sha256(file) for file in (*tables, ontology, *(fasta or [])) if file.is_file()}
        with Progress("Training", members * epochs) as progress:
            card = train_bundle(
                output,
                training,
                held,
                fake_features,
                go,
                network,
                settings,
                name=re.sub(r"[^\w.-]+", "_", name or output.resolve().name),
                origin=TrainingData(description=description, files=files, proteins=len(training)),
                checkpoints=workspace,
                reporter=Reporter(progress.advance, note),
            )
    for data_set, by_aspect in card.accuracy.items():
        note(f"Fmax on {data_set}: " + ", ".join(f"{a} {m['fmax']:.3f}" for a, m in by_aspect.items()))
    if shares := [m.geometry.asserted for m in card.members if m.geometry.asserted is not None]:
        note(f"In every member, at least {min(shares):.1%} of the is_a axioms hold.")
    note(f"Saved the {method} bundle. Use it with: gose predict FASTA --model {output}")


@contextmanager
def _workspace(output: Path) -> Iterator[Path]:
    """A folder for features and checkpoints, which one run holds, and which stays unless it succeeds."""
    from gose.cli.resume import alone_in

    with alone_in(workspace := output / "training.resume", f"training in {output}"):
        yield workspace
    shutil.rmtree(workspace)
