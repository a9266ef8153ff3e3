"""`gose train`"""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gose.cli import options as shared
from gose.cli.console import Progress, count, note
from gose.errors import InputError
from gose.models.function.methods import DEFAULT_METHOD, METHODS, method_name
from gose.models.function.settings import Settings
from gose.settings import DEFAULT_ENCODER

if TYPE_CHECKING:
    from gose.models.function.method import Method

_SETTINGS = {
    name: (field.annotation, field.description or "") for name, field in Settings.model_fields.items()
}


@shared.with_options(_SETTINGS, "Training. Each method takes some, and has its own defaults")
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
    method: Annotated[str, Option(help=f"{', '.join(METHODS)}.")] = DEFAULT_METHOD,
    interactions: shared.Interactions = None,
    min_score: shared.MinScore = None,
    domains: shared.Domains = None,
    name: Annotated[str | None, Option(help="Shown in every result. Default: the folder's name.")] = None,
    description: Annotated[str, Option(help="Where the data come from, for the card.")] = "",
    taxon_data: shared.TaxonFolder = None,
    encoder: shared.EncoderName = DEFAULT_ENCODER,
    layers: shared.Layers = None,
    device: shared.Device = "auto",
    threads: shared.Threads = None,
    precision: shared.Precision = "fast",
    *,
    chosen: dict[str, Any],
) -> None:
    """Train an ensemble, and save it as a bundle for `gose predict --model`. A killed run goes on."""
    method = method_name(method)

    import numpy as np

    from gose.card import TrainingData
    from gose.cli.summary import report_notes
    from gose.formats.annotations import read_annotations
    from gose.formats.context import ContextFiles, Contexts
    from gose.formats.fasta import Record
    from gose.formats.streams import sha256
    from gose.models.encoder.absent import NoEncoder
    from gose.models.encoder.cache import FeatureCache
    from gose.models.encoder.encoder import Encoder
    from gose.models.function import inputs
    from gose.models.function.build import Reporter, train_bundle
    from gose.models.function.bundle import check_unused
    from gose.models.function.method import find_method
    from gose.models.function.plausibility import decoys
    from gose.ontology.go_reader import read_go
    from gose.reference.sources import read_records
    from gose.taxa.data import TaxonData

    kind = find_method(method)
    settings, given = kind.settings(chosen), ContextFiles(interactions, domains, min_score=min_score)
    _check_inputs(method, kind, bool(fasta), bool(features), given.kinds)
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
    network: Encoder | NoEncoder = NoEncoder(device, threads)
    vectors = {} if fasta else dict.fromkeys(wanted, np.empty(0, np.float32))
    if "features" in kind.reader.reads:
        network = Encoder(encoder, layers=layers, device=device, threads=threads, precision=precision)
        vectors = inputs.stored_features(features, wanted, sequences, network, note) if features else {}
    every = [records.get(protein, Record(protein)) for protein in sorted({*vectors, *records})]
    records = {record.id: record for record in Contexts(every, given, note).attach(every)}
    missing = {protein: sequence for protein, sequence in sequences.items() if protein not in vectors}

    with _workspace(output) as workspace:
        trained_on = (sequences[protein] for protein in known[0].terms if protein in sequences)
        fakes = decoys(len(records), trained_on, settings.seed) if kind.decoys else []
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
        if "functions" in kind.reader.reads:
            everything, *held = (inputs.with_known_functions(each, go) for each in (everything, *held))
        held = held or [inputs.hold_out(everything, settings.seed)]
        training = inputs.without(everything, held)
        if dropped := len(everything) - len(training):
            note(f"Kept {count(dropped, 'protein')} out of training, for validation.")
        sources = (*tables, ontology, *(fasta or []), interactions, domains)
        files = {file.name: sha256(file) for file in sources if file and file.is_file()}
        with Progress("Training", settings.members * settings.epochs) as progress:
            card = train_bundle(
                output,
                training,
                held,
                fake_features,
                go,
                network,
                method,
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


def _check_inputs(name: str, method: "Method", fasta: bool, features: bool, given: tuple[str, ...]) -> None:
    reads = method.reader.reads
    if "features" in reads and not (fasta or features):
        raise InputError("Give the proteins, with --fasta or --features.")
    needs = {"fasta": "sequence" in reads, "domains": "domains" in reads, "interactions": method.hops > 0}
    has = {
        "fasta": fasta,
        "features": features,
        **{kind: kind in given for kind in ("domains", "interactions")},
    }
    for option, present in has.items():
        if needs.get(option) and not present:
            raise InputError(f"{name} needs --{option}.")
        if present and not (option == "fasta" or option in reads or needs.get(option)):
            raise InputError(f"{name} does not learn from --{option}.")


@contextmanager
def _workspace(output: Path) -> Iterator[Path]:
    """A folder for features and checkpoints, which one run holds, and which stays unless it succeeds."""
    from gose.cli.resume import alone_in

    with alone_in(workspace := output / "training.resume", f"training in {output}"):
        yield workspace
    shutil.rmtree(workspace)
