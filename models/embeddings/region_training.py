"""Train balls or boxes: with the published losses, or strictly, until they are a checked model."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import torch
from torch import Tensor
from torch.nn.functional import relu

from gose.models.embeddings.geometries import GEOMETRIES, Rows
from gose.models.embeddings.model import OnStep, count_steps, minimise, unit_rows
from gose.models.embeddings.regions import RegionModel
from gose.models.embeddings.sampling import Corrupter, batch
from gose.models.embeddings.settings import Settings
from gose.models.embeddings.table import AxiomTable
from gose.ontology.axioms import BOTTOM, is_nominal
from gose.ontology.closure import Closure
from gose.ontology.document import Ontology
from gose.ontology.facts import Facts
from gose.ontology.normalize import normalize
from gose.ontology.reasoner import Reasoner
from gose.ontology.shapes import SLOTS, without

_STEPS = 2000
_BLOCK = 1_000_000  # Numbers.
_ATTEMPTS, _MOST_RETRIED = 4, 200  # A small ontology that finds no strict model starts again.
_STRICT_SIZE = 0.125  # So that no class shrinks to a point.
_SLACK, _SLACK_WEIGHT = 0.1, 0.05  # Axioms that can hold with room do, and so survive rounding.
_GRIDS = [2.0**-power for power in range(4, 13)]

_Loss = Callable[..., Tensor]


class RegionTrainer:
    def __init__(self, ontology: Ontology, facts: Facts, settings: Settings, device: torch.device) -> None:
        ontology = facts.added_to(ontology)
        self._settings, self._device = settings, device
        self._geometry = geometry = GEOMETRIES[settings.method](settings)
        reasoner = Reasoner(ontology) if settings.dele or settings.strict else None
        forms = reasoner.forms if reasoner else normalize(ontology.axioms)
        self._axioms = axioms = list(forms.axioms())
        named, empty = [*ontology.classes, *ontology.individuals], set[str]()
        if reasoner and settings.strict:
            named += sorted(forms.fresh_classes)
            empty = {name for name in named if not is_nominal(name) and BOTTOM in reasoner.subsumers(name)}
            axioms = [rest for axiom in axioms if (rest := without(axiom, empty))]
        table = AxiomTable(
            axioms, geometry.strict if settings.strict else geometry.published, named, ontology.roles
        )
        self.unused, self._names = [*forms.skipped, *table.unused], table.names
        self._rows = {shape: rows for shape, rows in table.rows.items() if len(rows)}
        self._empty = torch.tensor([name in empty for name in self._names.classes], dtype=torch.bool)
        points = settings.strict or geometry.point_individuals
        self._has_size = torch.tensor([not (points and is_nominal(n)) for n in self._names.classes])[
            :, None
        ].to(device)
        self._corrupt = Corrupter(self._names, Closure(reasoner) if reasoner and settings.dele else None)
        self._negated = geometry.negated if settings.dele else () if settings.strict else ("some_right",)

    def train(self, seed: int, on_step: OnStep) -> RegionModel:
        generator = torch.Generator().manual_seed(seed)
        if not self._settings.strict:
            return self._fit(generator, on_step)
        tried: list[tuple[int, RegionModel]] = []
        for attempt in range(_ATTEMPTS if len(self._axioms) <= _MOST_RETRIED else 1):
            model = self._fit(generator, (lambda _: None) if attempt else on_step)
            tried += [(len(m.check_forms(self._axioms).failing), m) for m in (*self._rounded(model), model)]
            tried = [min(tried, key=lambda pair: pair[0])]
            if not tried[0][0]:
                break
        return tried[0][1]

    def _rounded(self, model: RegionModel) -> Iterator[RegionModel]:
        """An equivalence needs regions that are exactly equal, and gradient steps bring them only close."""
        for unit in _GRIDS:
            yield self._model(
                {slot: self._geometry.on_grid(rows, unit) for slot, rows in model.tables.items()}
            )

    def _model(self, tables: dict[str, Rows]) -> RegionModel:
        parts = {
            f"{slot}.{name}": part.cpu()
            for slot, rows in tables.items()
            for name, part in rows._asdict().items()
        }
        return RegionModel(self._settings, self._names, parts | {"empty": self._empty})

    def _fit(self, generator: torch.Generator, on_step: OnStep) -> RegionModel:
        settings, counts = self._settings, (len(self._names.classes), len(self._names.roles))
        tables = {
            slot: Rows(*(unit_rows(count, width, generator).to(self._device) for width in widths))
            for slot, count, widths in zip("cr", counts, self._geometry.widths(), strict=True)
        }
        for rows in tables.values():
            rows.sizes.abs_().clamp_(max=0.5)
        rates = {part: settings.learning_rate for part in chain(*tables.values()) if part.numel()}
        if settings.strict:  # With bumps, Box²EL's containments do not define one interpretation.
            rates.pop(tables["c"].bumps.zero_(), None)
        else:  # At the full rate, a box would swell around its subclasses before they came near.
            rates[tables["c"].sizes] /= tables["c"].sizes.shape[1] ** 0.5

        def add_gradients(done: float) -> None:
            self._bound_sizes(tables)
            for slots, rows, loss, weight in self._terms(generator, done):
                _add_gradients([tables[slot] for slot in slots], rows.to(self._device), loss, weight)

        steps = count_steps(settings, max(map(len, self._rows.values()), default=0), _STEPS)
        minimise(add_gradients, rates, steps, on_step)
        self._bound_sizes(tables)
        return self._model(tables)

    @torch.no_grad()
    def _bound_sizes(self, tables: dict[str, Rows]) -> None:
        for rows in tables.values():
            rows.sizes.abs_().clamp_(min=_STRICT_SIZE * self._settings.strict)
        tables["c"].sizes.mul_(self._has_size)

    def _terms(self, generator: torch.Generator, done: float) -> Iterator[tuple[str, Tensor, _Loss, float]]:
        """The parts of one step's loss: the slots, their rows, the loss of a row, and its weight."""
        settings, geometry = self._settings, self._geometry
        # Late in strict training, negatives would keep a model out of reach.
        negatives = settings.negatives * (not settings.strict or done < 0.5)
        for shape, every in self._rows.items():
            rows = batch(every, settings.batch_size, generator)
            if settings.strict:
                yield SLOTS[shape], rows, partial(self._strict_loss, shape), 1 / 64
            else:
                yield SLOTS[shape], rows, partial(geometry.loss, shape), 1 / len(rows)
            if negatives and shape in self._negated:
                false = self._corrupt(shape, rows.repeat(negatives, 1), generator)
                yield SLOTS[shape], false, partial(geometry.negative_loss, shape), 1 / max(len(false), 1)
        if not settings.strict:
            classes = batch(torch.arange(len(self._names.classes))[:, None], settings.batch_size, generator)
            yield "c", classes, geometry.penalty, 1 / len(classes)

    def _strict_loss(self, shape: str, *x: Rows) -> Tensor:
        violation = self._geometry.violation(shape, *x)
        return relu(violation) + _SLACK_WEIGHT * relu(violation + _SLACK)


def _add_gradients(tables: list[Rows], rows: Tensor, loss: _Loss, weight: float) -> None:
    """In blocks that stay in the cache. Autograd would give each lookup a gradient for the whole table."""
    size = max(_BLOCK // tables[0].centres.shape[1], 1) if rows.device.type == "cpu" else max(len(rows), 1)
    for block in rows.split(size):
        columns = list(zip(tables, block.T.contiguous(), strict=True))
        x = [
            Rows(*(part.detach().index_select(0, i).requires_grad_(part.requires_grad) for part in table))
            for table, i in columns
        ]
        if (total := loss(*x).sum() * weight).requires_grad:
            total.backward()
        for (table, indices), found in zip(columns, x, strict=True):
            for part, looked_up in zip(table, found, strict=True):
                if part.grad is not None and looked_up.grad is not None:
                    part.grad.index_add_(0, indices, looked_up.grad)
