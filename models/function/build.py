"""Train the members of an ensemble, tune it, and save it as a bundle."""

import hashlib
import threading
from collections.abc import Callable
from concurrent.futures import as_completed
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from gose import __version__
from gose.card import Card, MemberFacts, TrainingData
from gose.errors import InputError
from gose.model_info import ModelInfo
from gose.models.devices import one_task_per_core
from gose.models.encoder.absent import AnyEncoder
from gose.models.function.blend import fit_blend
from gose.models.function.bundle import save_bundle
from gose.models.function.calibration import UNCHANGED
from gose.models.function.checks import make_checks
from gose.models.function.clades import Clades
from gose.models.function.dataset import Dataset, LabelledProteins
from gose.models.function.ensemble import Ensemble
from gose.models.function.geometry import measure_geometry
from gose.models.function.method import Stored, find_method
from gose.models.function.settings import Settings
from gose.models.function.stored import name_members, pack
from gose.models.function.training import Course, MemberTrainer
from gose.models.function.tuning import tune
from gose.ontology.go import GeneOntology


@dataclass(frozen=True)
class Reporter:
    advance: Callable[[float, bool], None]  # Epochs, and whether they had to be computed.
    note: Callable[[str], None]


@dataclass(frozen=True)
class _Trained:
    weights: dict[str, Tensor]
    best_epoch: int
    validation_fmax: float


def train_bundle(
    folder: Path,
    training: LabelledProteins,
    validation: list[LabelledProteins],
    decoys: NDArray[np.float32],
    ontology: GeneOntology,
    encoder: AnyEncoder,
    method_name: str,
    settings: Settings,
    *,
    name: str,
    origin: TrainingData,
    checkpoints: Path,
    reporter: Reporter,
) -> Card:
    """Members go on from their last epoch in `checkpoints`, if the data and settings are the same."""
    method = find_method(method_name)
    data = Dataset(
        training,
        validation,
        ontology,
        min_proteins=settings.min_proteins,
        aspects=method.aspects,
        decoys=decoys,
    )
    clades = Clades.common_in(training.taxa).clades if method.clades else ()
    with one_task_per_core(1) as pool:  # So that these too are the same for any number of threads.
        shared = pool.submit(method.reader.fit, data, settings).result()
    on_device = {name: tensor.to(encoder.device) for name, tensor in shared.items()}
    reader = method.reader(Stored(on_device, ontology, data.columns, clades, encoder.device))
    with one_task_per_core(1) as pool:
        lesson = pool.submit(method.lesson, data, reader, method, settings).result()
    if method.decoys and not len(decoys):
        reporter.note("With so few proteins, the model cannot learn to tell them from random sequences.")
    reporter.note(f"Training {method_name} on {len(data):,} proteins and {len(data.ontology):,} classes.")
    prefix = checkpoints / _fingerprint([training, *validation], data.ontology, method_name, settings)
    course = Course(data, method, reader, lesson, settings, encoder.device)
    members = _train_members(course, encoder.threads, prefix, reporter)
    best = sorted(range(len(members)), key=lambda number: -members[number].validation_fmax)[: settings.keep]
    members = [members[number] for number in sorted(best)]

    # Everything below is measured on the weights as they are stored.
    packed = pack(shared | name_members(member.weights for member in members))
    card = Card(
        name=name,
        method=method_name,
        reads=reader.reads,
        hops=method.hops,
        gose_version=__version__,
        go_release=ontology.release,
        features=encoder.recipe,
        training_data=origin,
        settings=settings.model_dump(exclude_unset=True),
        roles=lesson.roles,
        clades=clades,
        members=(MemberFacts(),) * len(members),
        calibration=UNCHANGED,
        blend=fit_blend((), ontology),
        thresholds={},
        accuracy={},
    )
    live = np.flatnonzero(~ontology.is_root)
    counts = training.labels.sum(axis=0)[live]
    model = ModelInfo(card, ontology.without_roots(), live.searchsorted(data.columns), counts)
    ensemble = Ensemble(packed, model)
    facts = tuple(
        MemberFacts(
            best_epoch=trained.best_epoch,
            validation_fmax=round(trained.validation_fmax, 4),
            geometry=measure_geometry(stored, data.ontology),
        )
        for trained, stored in zip(members, ensemble.members(), strict=True)
    )
    model = replace(model, card=card.model_copy(update={"members": facts}))
    reporter.note("Calibrating on the validation proteins.")
    model = tune(model, ensemble, training, data.validation, ontology, encoder.threads, reporter.note)
    return save_bundle(folder, model, packed, make_checks(ensemble, model, encoder)).card


def _train_members(course: Course, threads: int, prefix: Path, reporter: Reporter) -> list[_Trained]:
    stopping, settings = threading.Event(), course.settings

    def train(number: int) -> _Trained:
        trainer = MemberTrainer(course, number)
        checkpoint = prefix.with_name(f"{prefix.name}-{number}.pt")
        if checkpoint.exists():
            trainer.restore(checkpoint)
            reporter.note(f"Member {number}: resuming after epoch {len(trainer.history)}.")
            reporter.advance(len(trainer.history), False)
        while not trainer.finished:
            for share in trainer.epoch():
                if stopping.is_set():
                    raise InterruptedError
                reporter.advance(share, True)
            if not all(weights.isfinite().all() for weights in trainer.member.parameters()):
                raise InputError(f"Member {number} diverged. Lower --learning-rate.")
            trainer.save(checkpoint)
            reporter.note(
                f"Member {number}, epoch {len(trainer.history)}: validation Fmax {trainer.history[-1]:.4f}"
            )
        reporter.advance(settings.epochs - len(trainer.history), False)
        return _Trained(trainer.best_weights(), trainer.best_epoch, max(trainer.history))

    with one_task_per_core(threads) as pool:
        futures = [pool.submit(train, number) for number in range(1, settings.members + 1)]
        try:
            for future in as_completed(futures):
                future.result()
        finally:
            stopping.set()
    return [future.result() for future in futures]


def _fingerprint(
    sets: list[LabelledProteins], ontology: GeneOntology, method: str, settings: Settings
) -> str:
    chosen = settings.model_dump(exclude={"members", "keep"})
    digest = hashlib.sha256(f"{__version__} {method} {chosen} {ontology.classes}".encode())
    for proteins in sets:
        for array in (proteins.features, proteins.labels.indptr, proteins.labels.sorted_indices().indices):
            digest.update(np.ascontiguousarray(array).data)
        taxa = [taxon and (taxon.lineage, len(taxon.forbidden)) for taxon in proteins.taxa]
        digest.update(repr((taxa, [record.context for record in proteins.records])).encode())
        if not proteins.features.size:
            digest.update(" ".join(record.sequence for record in proteins.records).encode())
    return digest.hexdigest()[:16]
