"""A model whose classes are balls or boxes: what is true in it, and how it ranks."""

import math
from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor

from gose.errors import InputError
from gose.models.embeddings.geometries import GEOMETRIES, Box2El, ElEmbeddings, Geometry, Rows
from gose.models.embeddings.model import Check
from gose.models.embeddings.settings import Settings
from gose.models.embeddings.table import AxiomTable, Names
from gose.ontology import axioms as ax
from gose.ontology.axioms import BOTTOM, TOP, And, Axiom, Concept, Some, SubClassOf, is_nominal
from gose.ontology.document import Ontology
from gose.ontology.normalize import normalize
from gose.ontology.shapes import SLOTS, Shaped, shaped, without

_TRUTH_SCALE = 0.5  # An axiom that misses by this distance has the truth 1/e.


class RegionModel:
    """`tensors` has the parts of `Rows` for classes and for roles. `empty` marks classes with no member."""

    def __init__(self, settings: Settings, names: Names, tensors: dict[str, Tensor]) -> None:
        self.geometry: Geometry = GEOMETRIES[settings.method](settings)
        self.names, self.tensors = names, tensors
        self.tables = {slot: Rows(*(tensors[f"{slot}.{part}"] for part in Rows._fields)) for slot in "cr"}
        self.empty = {names.classes[i] for i in tensors["empty"].nonzero()[:, 0].tolist()}

    def vectors(self) -> Tensor:
        return self.tables["c"].centres

    def _rows(self, slot: str, indices: Tensor) -> Rows:
        return Rows(*(part[indices] for part in self.tables[slot]))

    def scores(self, cases: Sequence[Shaped], slot: int, candidates: Tensor) -> Tensor:
        """Minus the distance between centres. For a partner among balls, minus the gap, as published."""
        shape = cases[0].shape
        columns = list(self.names.rows(shape, [case.names for case in cases]).T)
        columns[slot] = candidates
        x = [*map(self._rows, SLOTS[shape], columns)]
        distances = sum(torch.cdist(*pair) for pair in self.geometry.anchors(shape, slot, x))
        if isinstance(self.geometry, ElEmbeddings) and (shape, slot) == ("some_right", 2):
            distances -= x[slot].sizes.T
        return -torch.as_tensor(distances)

    def check(self, ontology: Ontology) -> Check:
        forms = normalize(ontology.axioms)
        check = self.check_forms(list(forms.axioms()))
        return Check(check.tested + len(forms.skipped), [*check.failing, *forms.skipped], check.exact)

    def check_forms(self, axioms: Sequence[Axiom]) -> Check:
        """With no tolerance, in float64. An individual is the centre of its region."""
        left = {axiom: rest for axiom in axioms if (rest := without(axiom, self.empty))}
        table = AxiomTable(left.values(), self.geometry.strict, self.names.classes, self.names.roles)
        is_class = torch.tensor([not is_nominal(name) for name in self.names.classes])[:, None]
        exact = {slot: Rows(*(part.double() for part in rows)) for slot, rows in self.tables.items()}
        exact["c"] = exact["c"]._replace(sizes=exact["c"].sizes * is_class)
        holding = set()
        for shape, rows in table.rows.items():
            # A model has no row for a name that only its unused axioms have.
            sizes = torch.tensor([len(exact[slot].centres) for slot in SLOTS[shape]])
            for block in rows[(rows < sizes).all(dim=1)].split(10_000):
                x = (
                    Rows(*(part[i] for part in exact[s])) for s, i in zip(SLOTS[shape], block.T, strict=True)
                )
                holding.update(
                    table.names.forms(shape, block[(self.geometry.violation(shape, *x) <= 0).all(1)])
                )
        failing = [axiom for axiom, rest in left.items() if shaped(rest) not in holding]
        return Check(len(axioms), failing, exact=not exact["c"].bumps.any())

    def truth(self, inclusion: SubClassOf) -> float:
        return math.exp(-max(self._miss(inclusion.sub, inclusion.sup), 0) / _TRUTH_SCALE)

    def _miss(self, sub: Concept, sup: Concept) -> float:
        """How far from holding an inclusion is."""
        match sub, sup:
            case _ if sup in (TOP, sub) or self._is_empty(sub):
                return 0
            case ax.Or(operands), _:
                return max(self._miss(operand, sup) for operand in operands)
            case _, And(operands) | ax.Or(operands):
                return (max if isinstance(sup, And) else min)(
                    self._miss(sub, operand) for operand in operands
                )
            case _, ax.Not(operand):
                return self._miss(And((sub, operand)), BOTTOM)
            case And(operands), _ if len(kept := [each for each in operands if each != TOP]) < 2:
                return self._miss(kept[0] if kept else TOP, sup)
            case And(operands), _:
                *rest, last = (self._region(each) for each in operands if each != TOP)
                apart = self._measure("disjoint", reduce(self.geometry.meet, rest), last)
                return apart if apart <= 0 else min(apart, self._inside(sub, sup))
        return self._inside(sub, sup)

    def _inside(self, sub: Concept, sup: Concept) -> float:
        if self._is_empty(sup) or self._is_everything(sub):
            return 0 if self._is_everything(sup) else math.inf
        if isinstance(sup, Some):
            role = self._named("r", sup.role)
            if self._is_everything(sup.filler):
                return self._measure("has_role", self._region(sub), role)
            return self._measure("some_right", self._region(sub), role, self._region(sup.filler))
        return self._measure("subclass", self._region(sub), self._region(sup))

    def _is_empty(self, concept: Concept) -> bool:
        if isinstance(concept, And | Some):
            return any(
                map(self._is_empty, concept.operands if isinstance(concept, And) else [concept.filler])
            )
        return concept == BOTTOM or concept in self.empty

    def _is_everything(self, concept: Concept) -> bool:
        if isinstance(concept, Some) and not isinstance(self.geometry, Box2El):
            return self._is_everything(concept.filler)  # A translation moves every point.
        return all(map(self._is_everything, concept.operands)) if isinstance(concept, And) else concept == TOP

    def _measure(self, shape: str, *x: Rows) -> float:
        return float(self.geometry.violation(shape, *x).relu().norm())

    def _named(self, slot: str, name: str) -> Rows:
        return self._rows(slot, torch.tensor([self.names.index[slot][name]]))

    def _region(self, concept: Concept) -> Rows:
        match concept:
            case ax.TOP:  # Only as a filler in Box²EL, where its bump alone counts.
                return Rows(*(torch.zeros_like(part[:1]) for part in self.tables["c"]))
            case str(name):
                return self._named("c", name)
            case And(operands):
                kept = [each for each in operands if not self._is_everything(each)] or [TOP]
                return reduce(self.geometry.meet, map(self._region, kept))
            case Some(role, filler):
                return self.geometry.preimage(self._named("r", role), self._region(filler))
        raise InputError(
            "Balls and boxes cannot express this use of not, or, only or a number. Use --method falcon."
        )
