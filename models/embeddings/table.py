"""Normal forms as rows of indices."""

from collections.abc import Collection, Iterable, Sequence

import torch
from torch import Tensor

from gose.errors import InputError
from gose.ontology.axioms import Axiom
from gose.ontology.document import Ontology
from gose.ontology.facts import entity
from gose.ontology.shapes import SLOTS, Shaped, shaped


class AxiomTable:
    """The given classes and roles come first, then any others that the axioms name, such as fresh ones.

    `rows` has a (axioms, slots) tensor for each of `shapes`. The axioms of other shapes are `unused`.
    """

    def __init__(
        self,
        axioms: Iterable[Axiom],
        shapes: Collection[str],
        classes: Sequence[str],
        roles: Sequence[str] = (),
    ) -> None:
        self.forms: dict[str, list[tuple[str, ...]]] = {shape: [] for shape in shapes}
        self.unused: list[Axiom] = []
        for axiom in axioms:
            if (form := shaped(axiom)) and form.shape in self.forms:
                self.forms[form.shape].append(form.names)
            else:
                self.unused.append(axiom)
        named: dict[str, set[str]] = {"c": set(), "r": set()}
        for shape, forms in self.forms.items():
            for slot, column in zip(SLOTS[shape], zip(*forms, strict=True), strict=False):
                named[slot].update(column)
        self.names = Names(
            [*classes, *sorted(named["c"] - set(classes))], [*roles, *sorted(named["r"] - set(roles))]
        )
        self.rows = {shape: self.names.rows(shape, forms) for shape, forms in self.forms.items()}


class Names:
    """The order of a model's classes, with its individuals among them, and of its roles."""

    def __init__(self, classes: list[str], roles: list[str]) -> None:
        self.classes, self.roles = classes, roles
        self.index = {
            slot: {name: i for i, name in enumerate(names)} for slot, names in (("c", classes), ("r", roles))
        }

    def row(self, text: str, ontology: Ontology) -> int:
        """Of an id from a table, or of a class or an individual by id, label or IRI."""
        index = self.index["c"]
        if (name := entity(text.strip())) not in index and (name := ontology.find(text)) not in index:
            raise InputError(f"The method has learned nothing about {text!r}.")
        return index[name]

    def rows(self, shape: str, forms: Sequence[tuple[str, ...]]) -> Tensor:
        columns = zip(SLOTS[shape], zip(*forms, strict=True), strict=False)
        indices = [[*map(self.index[slot].__getitem__, column)] for slot, column in columns]
        return torch.tensor(indices, dtype=torch.long).reshape(len(SLOTS[shape]), -1).T.contiguous()

    def forms(self, shape: str, rows: Tensor) -> list[Shaped]:
        lists = [self.classes if slot == "c" else self.roles for slot in SLOTS[shape]]
        columns = [[names[i] for i in column] for names, column in zip(lists, rows.T.tolist(), strict=True)]
        return [Shaped(shape, names) for names in zip(*columns, strict=True)]
