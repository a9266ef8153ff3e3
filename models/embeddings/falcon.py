"""FALCON (Tang et al. 2022): a fuzzy model of ALC, in which one small network gives every membership."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

from gose.models.embeddings.circuit import T_NORMS, Circuit, in_alc
from gose.models.embeddings.model import Check
from gose.models.embeddings.settings import Settings
from gose.models.embeddings.table import Names
from gose.ontology import axioms as ax
from gose.ontology.axioms import And, Axiom, Concept, Not, SubClassOf, is_nominal
from gose.ontology.document import Ontology
from gose.ontology.shapes import Shaped

WHOLE_DOMAIN = 160  # A role costs the square of the domain's size, so a larger domain is sampled.
_AT_ONCE = 128


def counterexample(inclusion: SubClassOf) -> Concept:
    return And((inclusion.sub, Not(inclusion.sup)))


def is_usable(axiom: Axiom) -> bool:
    found = ax.inclusions(axiom)
    return bool(found) and in_alc(counterexample(found[0]))


class Falcon:
    """Row i of `elements` is the individual i of `names`, or a made-up member of class i.

    Anonymous elements follow those.
    """

    def __init__(self, settings: Settings, names: Names, tensors: dict[str, Tensor]) -> None:
        self.names, self.tensors, self._t_norm = names, tensors, T_NORMS[settings.t_norm]
        self.elements = tensors["elements"]
        self._is_individual = torch.tensor([*map(is_nominal, names.classes)], dtype=torch.bool).to(
            self.elements.device
        )

    def vectors(self) -> Tensor:
        return torch.where(
            self._is_individual[:, None], self.elements[: len(self._is_individual)], self.tensors["classes"]
        )

    def logits(self, first: Tensor, second: Tensor) -> Tensor:
        """The paper's g, before its sigmoid. The arguments broadcast."""
        t = self.tensors
        return (
            leaky_relu((first @ t["first"] + t["bias"]) + second @ t["second"], 0.1) @ t["output"]
            + t["output_bias"]
        )

    def indices(self, slot: str, names: Sequence[str]) -> Tensor:
        return torch.tensor(
            [self.names.index[slot][n] for n in names], dtype=torch.long, device=self.elements.device
        )

    def memberships(
        self, circuit: Circuit, domain: Tensor, drawn: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Of the circuit's classes and roles, over these elements and some vectors that were `drawn`."""
        x = self.elements[domain] if drawn is None else torch.cat([self.elements[domain], drawn])
        named = self.indices("c", circuit.classes)
        classes = self.logits(self.tensors["classes"][named][:, None], x).sigmoid()
        itself = torch.nn.functional.pad((named[:, None] == domain).float(), (0, len(x) - len(domain)))
        roles = self.tensors["roles"][self.indices("r", circuit.roles)]
        links = self.logits((x + roles[:, None])[:, :, None], x).sigmoid()
        return torch.where(self._is_individual[named][:, None], itself, classes), links

    def values(self, circuit: Circuit, classes: Tensor, roles: Tensor) -> Tensor:
        return circuit(classes, roles, self._t_norm)

    def domain(self, circuit: Circuit, size: int, draw: random.Random) -> Tensor:
        """All the elements, or a sample that favours those which the circuit names."""
        count = len(self.elements)
        if count <= size:
            return torch.arange(count, device=self.elements.device)
        named = sorted(
            draw.sample(circuit.classes, len(circuit.classes)), key=lambda name: not is_nominal(name)
        )
        chosen = [*self.indices("c", named[: size * 3 // 4]).tolist(), *draw.sample(range(count), size)]
        return torch.tensor(list(dict.fromkeys(chosen))[:size], device=self.elements.device)

    def _worst(self, inclusions: Sequence[SubClassOf], crisp: bool) -> Tensor:
        circuit = Circuit(map(counterexample, inclusions))
        found = self.memberships(circuit, self.domain(circuit, WHOLE_DOMAIN, random.Random(0)))
        return self.values(circuit, *((m.round() for m in found) if crisp else found)).amax(dim=1)

    def truth(self, inclusion: SubClassOf) -> float:
        return 1 - float(self._worst([inclusion], crisp=False))

    def check(self, ontology: Ontology) -> Check:
        """Classically, with each membership rounded to 0 or 1."""
        pairs = [(a, inclusion) for a in ontology.axioms if is_usable(a) for inclusion in ax.inclusions(a)]
        failing = {axiom for axiom in ontology.axioms if not is_usable(axiom)}
        step = _AT_ONCE // 4  # So that a sampled domain holds the individuals that they name.
        for block in (pairs[start : start + step] for start in range(0, len(pairs), step)):
            worst = self._worst([inclusion for _, inclusion in block], crisp=True)
            failing.update(axiom for (axiom, _), value in zip(block, worst.tolist(), strict=True) if value)
        return Check(
            len(ontology.axioms), sorted(failing, key=repr), exact=len(self.elements) <= WHOLE_DOMAIN
        )

    def scores(self, cases: Sequence[Shaped], slot: int, candidates: Tensor) -> Tensor:
        rows = self.names.rows(cases[0].shape, [case.names for case in cases])
        if not is_nominal(cases[0].names[0]):
            return torch.cat(
                [
                    self._inclusion_scores(cases[i : i + 16], slot, candidates)
                    for i in range(0, len(cases), 16)
                ]
            )
        if cases[0].shape == "subclass":
            return torch.stack(
                [self.logits(self.tensors["classes"][candidates], x) for x in self.elements[rows[:, 0]]]
            )
        moved = self.elements[rows[:, 0]] + self.tensors["roles"][rows[:, 1]]
        return torch.stack([self.logits(x, self.elements[candidates]) for x in moved])

    def _inclusion_scores(self, cases: Sequence[Shaped], slot: int, candidates: Tensor) -> Tensor:
        """Minus the worst counterexample, for each candidate as the one side of the inclusion."""
        inclusions = [i for case in cases for i in ax.inclusions(case.axiom())]
        circuit = Circuit(i.sub if slot else Not(i.sup) for i in inclusions)
        domain = self.domain(circuit, WHOLE_DOMAIN // 4, random.Random(0))
        fixed = self.values(circuit, *self.memberships(circuit, domain))
        members = self.logits(self.tensors["classes"][candidates][:, None], self.elements[domain]).sigmoid()
        return -self._t_norm(fixed[:, None], 1 - members if slot else members).amax(dim=2)
