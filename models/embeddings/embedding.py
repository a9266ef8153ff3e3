"""Models of an ontology: train some, ask them, and keep them."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from pydantic import BaseModel
from torch import Tensor

from gose.errors import InputError, ModelError
from gose.formats.streams import replacing, write_text
from gose.models.devices import choose_device
from gose.models.embeddings.corpora import CORPORA
from gose.models.embeddings.falcon import Falcon
from gose.models.embeddings.falcon_training import FalconTrainer
from gose.models.embeddings.geometries import GEOMETRIES
from gose.models.embeddings.graph_training import GraphTrainer
from gose.models.embeddings.graphs import GRAPH_METHODS, GraphModel
from gose.models.embeddings.model import Check, Interpretation, Model, OnStep, Ranker, Trainer
from gose.models.embeddings.region_training import RegionTrainer
from gose.models.embeddings.regions import RegionModel
from gose.models.embeddings.settings import DEFAULT_METHOD, Settings
from gose.models.embeddings.skip_gram import SkipGramTrainer
from gose.models.embeddings.table import Names
from gose.models.embeddings.vectors import Vectors
from gose.ontology.axioms import Axiom, EquivalentTo, SubClassOf, inclusions, is_fresh, signature
from gose.ontology.document import Ontology
from gose.ontology.facts import Edge, Facts
from gose.ontology.manchester import parse_axiom
from gose.ontology.names import key_of
from gose.ontology.tasks import ASSOCIATED, Task

FORMAT_VERSION = 1
CARD, WEIGHTS = "embedding.json", "weights.safetensors"


class _Method(NamedTuple):
    trainer: Callable[[Ontology, Facts, Settings, torch.device], Trainer]
    model: Callable[[Settings, Names, dict[str, Tensor]], Model]


_METHODS = {
    **dict.fromkeys(GEOMETRIES, _Method(RegionTrainer, RegionModel)),
    "falcon": _Method(FalconTrainer, Falcon),
    **dict.fromkeys(GRAPH_METHODS, _Method(GraphTrainer, GraphModel)),
    **dict.fromkeys(CORPORA, _Method(SkipGramTrainer, Vectors)),
}


class _Card(BaseModel):
    format_version: int
    settings: Settings
    ontology: str  # A checksum of its axioms and entities.
    weights: str
    classes: list[str]
    roles: list[str]
    annotations: dict[str, list[str]]
    interactions: list[Edge]


class Truth(NamedTuple):
    """Over the models. `min` is truth in all of them, which approximates entailment."""

    min: float
    mean: float
    max: float


@dataclass(frozen=True, repr=False)
class Embedding:
    ontology: Ontology
    facts: Facts
    settings: Settings
    models: list[Model]
    unused: list[Axiom]  # What the method could not use, in whole or in part. Not saved.

    @cached_property
    def theory(self) -> Ontology:
        """The ontology, with the facts as axioms."""
        return self.facts.added_to(self.ontology)

    def row(self, entity: str) -> int:
        """Of a class or an individual, by id, label or IRI."""
        return self.models[0].names.row(entity, self.ontology)

    def vector(self, entity: str, model: int = 0) -> NDArray[np.float32]:
        """For a region it is the centre."""
        return self.models[model].vectors()[self.row(entity)].numpy().copy()

    @cached_property
    def cosines(self) -> Vectors:
        """All the models' vectors side by side, so that a cosine is the mean of theirs."""
        joined = torch.hstack([torch.nn.functional.normalize(model.vectors()) for model in self.models])
        return Vectors(self.settings, self.models[0].names, {"vectors": joined})

    def rankers(self, task: Task) -> list[Ranker]:
        """No model has seen the role of an association, so those go by cosine."""
        return [self.cosines] if ASSOCIATED in (task.test or task.validation)[0].names else [*self.models]

    @property
    def interpretations(self) -> Sequence[Interpretation]:
        """Empty for a method that gives only vectors."""
        return [model for model in self.models if isinstance(model, Interpretation)]

    def entails(self, axiom: str | SubClassOf | EquivalentTo) -> Truth:
        """Text is in Manchester syntax."""
        check_gives_truth(self.settings.method)
        parts = inclusions(parse_axiom(axiom, self.theory) if isinstance(axiom, str) else axiom)
        truths = [min(map(model.truth, parts)) for model in self.interpretations]
        return Truth(min(truths), sum(truths) / len(truths), max(truths))

    def check(self) -> list[Check]:
        """Test each axiom in each model."""
        return [model.check(self.theory) for model in self.interpretations]

    def word2vec(self, model: int = 0) -> Iterator[str]:
        """Lines of word2vec's text format, keyed by IRI, or by the id that a table gave."""
        chosen = self.models[model]
        # A name that is both a class and an individual keeps the class's vector.
        rows = {key_of(n): i for i, n in reversed([*enumerate(chosen.names.classes)]) if not is_fresh(n)}
        vectors = chosen.vectors()
        yield f"{len(rows)} {vectors.shape[1]}\n"
        line = "%s" + " %.6g" * vectors.shape[1] + "\n"
        for iri in sorted(rows):
            yield line % ("%20".join(iri.split()), *vectors[rows[iri]].tolist())

    def save(self, folder: str | os.PathLike[str]) -> None:
        """The card is written last, so a folder with a card is whole."""
        check_unused(folder := Path(folder))
        named = {
            f"{i}.{name}": t.clone()
            for i, model in enumerate(self.models)
            for name, t in model.tensors.items()
        }
        weights, names = (
            safetensors.torch.save({name: t.contiguous() for name, t in named.items()}),
            self.models[0].names,
        )
        card = _Card(
            format_version=FORMAT_VERSION,
            settings=self.settings,
            ontology=_checksum(self.ontology),
            weights=hashlib.sha256(weights).hexdigest(),
            classes=names.classes,
            roles=names.roles,
            annotations={name: sorted(classes) for name, classes in sorted(self.facts.classes.items())},
            interactions=self.facts.edges,
        )
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / WEIGHTS) as file:
            file.write(weights)
        write_text(folder / CARD, [card.model_dump_json(indent=1), "\n"])

    @classmethod
    def load(cls, folder: str | os.PathLike[str], ontology: Ontology) -> Self:
        """`ontology` must be the one that it was trained on, in any format."""
        folder = Path(folder)
        try:
            card, weights = (
                _Card.model_validate_json((folder / CARD).read_bytes()),
                (folder / WEIGHTS).read_bytes(),
            )
        except (FileNotFoundError, NotADirectoryError):
            raise ModelError(f"{folder} holds no embedding. `gose ontology embed` makes one.") from None
        except ValueError:
            raise ModelError(f"{folder / CARD} is damaged, or was made by a later gose.") from None
        if card.format_version > FORMAT_VERSION or hashlib.sha256(weights).hexdigest() != card.weights:
            raise ModelError(f"{folder} is damaged, or was made by a later gose.")
        if card.ontology != _checksum(ontology):
            raise InputError(f"{folder} was trained on another ontology, or on another release of it.")
        tensors: list[dict[str, Tensor]] = [{} for _ in range(card.settings.models)]
        for key, tensor in safetensors.torch.load(weights).items():
            number, _, name = key.partition(".")
            tensors[int(number)][name] = tensor
        make, names = _METHODS[card.settings.method].model, Names(card.classes, card.roles)
        facts = Facts({name: set(classes) for name, classes in card.annotations.items()}, card.interactions)
        return cls(ontology, facts, card.settings, [make(card.settings, names, each) for each in tensors], [])


def embed(
    ontology: Ontology,
    method: str | Settings = DEFAULT_METHOD,
    facts: Facts | None = None,
    *,
    device: str = "auto",
    on_step: OnStep = lambda _: None,
    **settings: object,
) -> Embedding:
    """Train `models` models, which differ only in their seeds. The settings are the command's options."""
    chosen = method if isinstance(method, Settings) else Settings.of(method, **settings)
    if not (ontology.classes or ontology.individuals):
        raise InputError("The ontology has no class and no individual to embed.")
    trainer = _METHODS[chosen.method].trainer(
        ontology, facts := facts or Facts(), chosen, choose_device(device)
    )
    seeds = np.random.SeedSequence(chosen.seed).generate_state(chosen.models).tolist()
    return Embedding(
        ontology, facts, chosen, [trainer.train(seed, on_step) for seed in seeds], trainer.unused
    )


def check_gives_truth(method: str) -> None:
    if method not in (logical := (*GEOMETRIES, "falcon")):
        raise InputError(
            f"{method} gives vectors, in which no axiom is true or false. Use {', '.join(logical)}."
        )


def check_unused(folder: Path) -> None:
    if (folder / CARD).exists() or (folder / WEIGHTS).exists() or folder.is_file():
        raise InputError(
            f"{folder} already holds a model, or is a file. Choose another folder, or empty this one."
        )


def _checksum(ontology: Ontology) -> str:
    """Of the entities, and of which of them each axiom names. The order of operands does not count."""
    axioms = sorted({" ".join(sorted(chain(*signature(axiom)))) for axiom in ontology.axioms} - {""})
    return hashlib.sha256("\n".join([*ontology.classes, *ontology.individuals, *axioms]).encode()).hexdigest()
