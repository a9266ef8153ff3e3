"""Join the user's annotations, sequences and stored features into sets to train and validate on."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gose.errors import InputError
from gose.formats.annotations import Annotations
from gose.formats.fasta import Record
from gose.models.encoder.encoder import Encoder
from gose.models.encoder.store import read_features, read_recipe
from gose.models.evaluation import label_matrix
from gose.models.function.dataset import LabelledProteins
from gose.ontology.go import ASPECTS, GeneOntology

Note = Callable[[str], None]
Features = Mapping[str, NDArray[np.float32]]

_HELD_OUT_SHARE, _HELD_OUT_MOST = 0.1, 3000
# Features stored in 16 bits are off by about 0.1% of their length. Another encoder's, by about 100%.
_FEATURE_TOLERANCE = 0.02


def stored_features(
    folder: Path, wanted: Collection[str], sequences: Mapping[str, str], encoder: Encoder, note: Note
) -> dict[str, NDArray[np.float32]]:
    """Read features, and make sure that they are those which prediction will compute."""
    features, recipe = read_features(folder, wanted), read_recipe(folder)
    mismatch = (
        f"The features in {folder} are not layers {list(encoder.recipe.layers)} of {encoder.recipe.encoder}"
    )
    advice = "Name their encoder with --encoder and --layer, or make them with `gose embed`."
    widths = {len(vector) for vector in features.values()} - {encoder.recipe.width}
    if widths or (recipe and not recipe.same_features(encoder.recipe)):
        raise InputError(f"{mismatch}. {advice}")
    known = sorted(features.keys() & sequences.keys(), key=lambda name: (len(sequences[name]), name))
    sample = [known[(len(known) - 1) * percent // 100] for percent in (10, 50, 95)] if known else []
    for name, fresh in zip(sample, encoder.embed(sequences[name] for name in sample), strict=True):
        if np.linalg.norm(features[name] - fresh) > _FEATURE_TOLERANCE * np.linalg.norm(fresh):
            raise InputError(f"{mismatch}: those of {name} differ. {advice}")
    if not recipe and not sample:
        note(f"Taking the features in {folder} to be from {encoder.recipe.encoder}. --fasta checks that.")
    return features


def labelled(
    name: str,
    annotations: Annotations,
    features: Features,
    records: Mapping[str, Record],
    ontology: GeneOntology,
    note: Note,
) -> LabelledProteins:
    """The proteins that have both features and a GO class. All that is left out is reported."""
    for reason, count in annotations.dropped.items():
        note(f"{name}: left out {count:,} rows {reason}.")
    if unknown := sorted({i for ids in annotations.terms.values() for i in ids if ontology.find(i) is None}):
        note(f"{name}: left out {len(unknown):,} obsolete or unknown GO ids, such as {unknown[0]}.")
    if missing := sorted(annotations.terms.keys() - features.keys()):
        note(
            f"{name}: left out {len(missing):,} proteins with no sequence or features, such as {missing[0]}."
        )
    proteins = sorted(annotations.terms.keys() & features.keys())
    labels = label_matrix(proteins, annotations.terms, ontology)
    kept = np.flatnonzero(labels @ ~ontology.is_root)
    if not len(kept):
        raise InputError(
            f"No protein of {name} has both a sequence and a GO class. Check that the ids agree."
        )
    names = [proteins[row] for row in kept]
    vectors = np.stack([features[protein] for protein in names])
    return LabelledProteins(name, vectors, labels[kept], [records.get(n, Record(n)) for n in names])


def with_known_functions(proteins: LabelledProteins, ontology: GeneOntology) -> LabelledProteins:
    """Each protein's own MF labels become its input. Those of BP and CC never do."""
    columns = np.flatnonzero(ontology.aspects == ASPECTS.index("MF"))
    labels, ids = proteins.labels[:, columns], [ontology.classes[column].id for column in columns]
    known = (tuple(ids[i] for i in sorted(row)) for row in np.split(labels.indices, labels.indptr[1:-1]))
    records = [
        replace(r, context=r.context._replace(functions=f))
        for r, f in zip(proteins.records, known, strict=True)
    ]
    return replace(proteins, records=records)


def hold_out(proteins: LabelledProteins, seed: int) -> LabelledProteins:
    """A random tenth, to validate on."""
    size = min(max(int(len(proteins) * _HELD_OUT_SHARE), 1), _HELD_OUT_MOST)
    rows = np.sort(np.random.default_rng(seed).choice(len(proteins), size, replace=False))
    return proteins.chosen(rows, "held_out")


def without(training: LabelledProteins, validation: Sequence[LabelledProteins]) -> LabelledProteins:
    """Drop what is also a validation protein, under any name: identical sequences have identical features."""

    def marks(proteins: LabelledProteins) -> list[bytes | str]:
        return [
            v.tobytes() or r.sequence or r.id
            for v, r in zip(proteins.features, proteins.records, strict=True)
        ]

    taken = {mark for proteins in validation for mark in marks(proteins)}
    rows = np.flatnonzero([mark not in taken for mark in marks(training)])
    if not len(rows):
        raise InputError(
            "Every training protein is also a validation protein. Give more, or other, proteins."
        )
    return training.chosen(rows)
