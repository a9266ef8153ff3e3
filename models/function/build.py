"""Train the members of an ensemble, choose its thresholds, and save it as a bundle."""

import hashlib
import threading
from collections.abc import Callable
from concurrent.futures import as_completed
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gose import __version__
from gose.card import Card, MemberFacts, TrainingData
from gose.errors import InputError
from gose.models.devices import one_task_per_core
from gose.models.encoder.encoder import Encoder
from gose.models.function.bundle import Check, pack, save_bundle, unpack
from gose.models.function.dataset import Dataset, LabelledProteins
from gose.models.function.ensemble import Ensemble
from gose.models.function.geometry import measure_geometry
from gose.models.function.losses import AxiomLoss
from gose.models.function.settings import Settings
from gose.models.function.training import MemberTrainer
from gose.models.metrics import THRESHOLDS, Curve
from gose.ontology.go import ASPECTS, Aspect, GeneOntology

_UNVALIDATED_THRESHOLD = 0.5
_CHECK_LENGTHS = (40, 250, 1100)  # The last needs two windows.
_SCORES_PER_CHECK = 20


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
    ontology: GeneOntology,
    encoder: Encoder,
    settings: Settings,
    *,
    name: str,
    origin: TrainingData,
    checkpoints: Path,
    reporter: Reporter,
) -> Card:
    """Members go on from their last epoch in `checkpoints`, if the data and settings are the same."""
    with one_task_per_core(1) as pool:  # So that the whitening too is the same for any number of threads.
        data = pool.submit(
            Dataset,
            training,
            validation,
            ontology,
            min_proteins=settings.min_proteins,
            whitening=settings.whitening,
        ).result()
    axiom_loss = AxiomLoss(data.ontology)
    reporter.note(
        f"Training {settings.members} members on {len(data):,} proteins and {len(data.ontology):,} classes."
    )
    prefix = checkpoints / _fingerprint([training, *validation], data.ontology, settings)
    members = _train_members(data, axiom_loss, settings, encoder, prefix, reporter)

    # Everything below is measured on the weights as they are stored.
    packed = pack(Ensemble.name_weights(data.whitening, [member.weights for member in members]))
    ensemble = Ensemble(unpack(packed), data.ontology.hierarchy)
    curves = {}
    for proteins, held in zip(validation, data.validation, strict=True):
        blocks = np.array_split(proteins.features, len(proteins) // 256 + 1)
        scores = np.concatenate([ensemble.scores(block).round(3) for block in blocks])
        curves[proteins.name] = held.truth.curves(held.widen(scores))
    chosen = _choose_thresholds(list(curves.values()))
    trained_aspects = [ASPECTS[code] for code in np.unique(data.ontology.aspects)]
    card = Card(
        name=name,
        gose_version=__version__,
        go_release=ontology.release,
        features=encoder.recipe,
        training_data=origin,
        settings=settings.model_dump(),
        roles=tuple(axiom_loss.axioms.roles),
        members=tuple(
            MemberFacts(
                best_epoch=trained.best_epoch,
                validation_fmax=round(trained.validation_fmax, 4),
                geometry=measure_geometry(stored, data.ontology),  # type: ignore[arg-type]
            )
            for trained, stored in zip(members, ensemble.members, strict=True)
        ),
        thresholds={
            a: round(THRESHOLDS[chosen[a]], 2) if a in chosen else _UNVALIDATED_THRESHOLD
            for a in trained_aspects
        },
        accuracy={
            n: {a: _summary(c, chosen[a]) for a, c in by_aspect.items()} for n, by_aspect in curves.items()
        },
    )
    return save_bundle(folder, card, data.ontology, packed, _checks(ensemble, encoder, data.ontology))


def _train_members(
    data: Dataset,
    axiom_loss: AxiomLoss,
    settings: Settings,
    encoder: Encoder,
    prefix: Path,
    reporter: Reporter,
) -> list[_Trained]:
    stopping = threading.Event()

    def train(number: int) -> _Trained:
        trainer = MemberTrainer(data, axiom_loss, settings, number, encoder.device)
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
            if not all(torch.isfinite(weights).all() for weights in trainer.member.parameters()):
                raise InputError(f"Member {number} diverged. Lower --learning-rate.")
            trainer.save(checkpoint)
            reporter.note(
                f"Member {number}, epoch {len(trainer.history)}: validation Fmax {trainer.history[-1]:.4f}"
            )
        reporter.advance(settings.epochs - len(trainer.history), False)
        return _Trained(trainer.best_weights(), trainer.best_epoch, max(trainer.history))

    with one_task_per_core(encoder.threads) as pool:
        futures = [pool.submit(train, number) for number in range(1, settings.members + 1)]
        try:
            for future in as_completed(futures):
                future.result()
        finally:
            stopping.set()
    return [future.result() for future in futures]


def _fingerprint(sets: list[LabelledProteins], ontology: GeneOntology, settings: Settings) -> str:
    digest = hashlib.sha256(
        f"{__version__} {settings.model_dump(exclude={'members'})} {ontology.classes}".encode()
    )
    for proteins in sets:
        for array in (proteins.features, proteins.labels.indptr, proteins.labels.sorted_indices().indices):
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]


def _choose_thresholds(curves: list[dict[Aspect, Curve]]) -> dict[Aspect, int]:
    """For each aspect, the position of the threshold with the best mean F over the validation sets."""
    f_scores = {aspect: [c[aspect].f for c in curves if aspect in c] for aspect in ASPECTS}
    return {aspect: int(np.mean(f, axis=0).argmax()) for aspect, f in f_scores.items() if f}


def _summary(curve: Curve, chosen: int) -> dict[str, float]:
    values = {
        "fmax": curve.f.max(),
        "aupr": curve.aupr,
        "precision_at_default": curve.precision[chosen],
        "recall_at_default": curve.recall[chosen],
    }
    return {measure: round(float(value), 4) for measure, value in values.items()}


def _checks(ensemble: Ensemble, encoder: Encoder, ontology: GeneOntology) -> list[Check]:
    """Random sequences, each with the scores nearest to 0.5, which an error would move the most."""
    random = np.random.default_rng(0)
    sequences = ["M" + "".join(random.choice(list("ACDEFGHIKLMNPQRSTVWY"), n - 1)) for n in _CHECK_LENGTHS]
    checks = []
    for sequence, scores in zip(
        sequences, ensemble.scores(np.stack(list(encoder.embed(sequences)))), strict=True
    ):
        classes = np.sort(np.abs(scores - 0.5).argsort(kind="stable")[:_SCORES_PER_CHECK])
        checks.append(
            Check(sequence=sequence, scores={ontology.classes[c].id: round(scores[c], 5) for c in classes})
        )
    return checks
