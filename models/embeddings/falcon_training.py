"""Train FALCON."""

import math
import random

import torch
from torch import Tensor
from torch.nn.functional import softplus

from gose.models.embeddings.circuit import Circuit
from gose.models.embeddings.falcon import WHOLE_DOMAIN, Falcon, counterexample, is_usable
from gose.models.embeddings.model import OnStep, count_steps, minimise
from gose.models.embeddings.sampling import Corrupter, batch
from gose.models.embeddings.settings import Settings
from gose.models.embeddings.table import Names
from gose.ontology import axioms as ax
from gose.ontology.axioms import is_fresh, is_nominal
from gose.ontology.closure import Closure
from gose.ontology.document import Ontology
from gose.ontology.facts import Facts
from gose.ontology.reasoner import Reasoner
from gose.ontology.shapes import shaped

_STEPS, _ATTEMPTS = 500, 4
_DOMAIN = 32  # Elements in a step, unless training is strict.
_NOISE, _SPREAD, _ASSERTED = 0.1, 3, 2
# A slight pull of each membership towards 0, or for an anonymous element towards a coin's toss.
# Without it, the models of an ensemble are alike, and agree on much that is not entailed.
_PRIOR, _LINK_PRIOR = 0.1, 0.5
_SUREST = 7.0  # As a logit.
_WARM_UP = 0.5  # The inclusions come in late, so that memberships grow only where an axiom needs them.


class FalconTrainer:
    def __init__(self, ontology: Ontology, facts: Facts, settings: Settings, device: torch.device) -> None:
        ontology = facts.added_to(ontology)
        self._ontology, self._settings, self._device = ontology, settings, device
        self.unused = [axiom for axiom in ontology.axioms if not is_usable(axiom)]
        usable = [axiom for axiom in ontology.axioms if is_usable(axiom)]
        signatures = [ax.signature(axiom) for axiom in usable]
        fresh = sorted({name for names, _ in signatures for name in names if is_fresh(name)})
        self._names = Names([*ontology.classes, *ontology.individuals, *fresh], ontology.roles)
        # Plain assertions need no domain, and are the bulk of a large ontology.
        asserted: dict[str, list[tuple[str, ...]]] = {"subclass": [], "some_right": []}
        self._inclusions = []
        for inclusion in (i for axiom in usable for i in ax.inclusions(axiom)):
            form = shaped(inclusion)
            if form and (form.shape, *map(is_nominal, form.classes)) in (
                ("subclass", True, False),
                ("some_right", True, True),
            ):
                asserted[form.shape].append(form.names)
            elif inclusion.sup != ax.TOP:
                self._inclusions.append(inclusion)
        self._asserted = {shape: self._names.rows(shape, forms) for shape, forms in asserted.items() if forms}
        reasoner = Reasoner(ontology)
        empty = set(reasoner.taxonomy.unsatisfiable)
        self._populated = torch.tensor(
            [i for i, name in enumerate(ontology.classes) if name not in empty], dtype=torch.long
        )
        self._corrupt = Corrupter(self._names, Closure(reasoner) if settings.dele else None)

    def train(self, seed: int, on_step: OnStep) -> Falcon:
        generator, draw = torch.Generator().manual_seed(seed), random.Random(seed)
        tried = [self._fit(generator, draw, on_step)]
        while self._settings.strict and len(tried) < _ATTEMPTS:
            check = tried[-1].check(self._ontology)
            if not check.exact or len(check.failing) == len(self.unused):
                return tried[-1]
            tried.append(self._fit(generator, draw, lambda _: None))
        return (
            min(tried, key=lambda model: len(model.check(self._ontology).failing)) if tried[1:] else tried[0]
        )

    def _fit(self, generator: torch.Generator, draw: random.Random, on_step: OnStep) -> Falcon:
        settings, n, names = self._settings, self._settings.dimension, self._names
        shapes = {
            "classes": (len(names.classes), n),
            "roles": (len(names.roles), n),
            "first": (n, n),
            "second": (n, n),
        }
        shapes |= {"elements": (len(names.classes) + max(settings.anonymous, 1), n)}
        tensors = {name: _uniform(shape, generator) for name, shape in shapes.items()}
        tensors |= {
            "output": _uniform((1, n), generator)[0],
            "bias": torch.zeros(n),
            "output_bias": -torch.ones(1),
        }
        model = Falcon(settings, names, {name: tensor.to(self._device) for name, tensor in tensors.items()})
        shuffled, size = draw.sample(self._inclusions, len(self._inclusions)), settings.batch_size
        count = math.ceil(len(shuffled) / size)
        circuits = [Circuit(map(counterexample, shuffled[start::count])) for start in range(count)]

        # One anonymous element in two leans into random classes, and the others into being linked to.
        sizes = [(len(each), max(settings.anonymous, 1)) for each in (names.classes, names.roles)]
        whims = [torch.randint(2, size, generator=generator).float().to(self._device) for size in sizes]
        whims[0][:, ::2] = whims[1][:, 1::2] = 0

        def add_gradients(done: float) -> None:
            loss = _ASSERTED * self._assertion_loss(model, generator, done)
            if circuits:
                loss = loss + self._inclusion_loss(model, draw.choice(circuits), whims, generator, draw, done)
            if loss.requires_grad:
                loss.backward()

        steps = count_steps(
            settings, max(len(shuffled), *map(len, (self._populated, *self._asserted.values()))), _STEPS
        )
        minimise(add_gradients, dict.fromkeys(model.tensors.values(), settings.learning_rate), steps, on_step)
        return Falcon(settings, names, {name: tensor.cpu() for name, tensor in model.tensors.items()})

    def _inclusion_loss(
        self,
        model: Falcon,
        circuit: Circuit,
        whims: list[Tensor],
        generator: torch.Generator,
        draw: random.Random,
        done: float,
    ) -> Tensor:
        """A strict model has its own anonymous elements. Otherwise more are drawn at each step."""
        strict, count = self._settings.strict, self._settings.anonymous
        domain, drawn = model.domain(circuit, WHOLE_DOMAIN if strict else _DOMAIN, draw), None
        if not strict:
            near = model.elements[
                domain[torch.randint(len(domain), (count // 2,), generator=generator)]
            ].detach()
            noise = _NOISE * torch.randn(near.shape, generator=generator)
            anywhere = _uniform((count - len(near), near.shape[1]), generator)
            drawn = torch.cat([near + noise.to(near), anywhere.to(near)])
        classes, roles = model.memberships(circuit, domain, drawn)
        each = -(1 - model.values(circuit, classes, roles) + 1e-6).log()
        # The paper has only each axiom's worst element. Alone, that often sticks with all memberships at 1.
        loss = min(done / _WARM_UP, 1) ** 3 * (each.amax(dim=1) + _SPREAD * each.mean(dim=1)).mean()
        targets = torch.zeros_like(classes)
        anonymous = (domain >= len(self._names.classes)).nonzero()[:, 0]
        columns = domain[anonymous] - len(self._names.classes)
        targets[:, anonymous] = whims[0][model.indices("c", circuit.classes)][:, columns]
        linked = torch.zeros_like(roles[:, :1])
        linked[:, 0, anonymous] = whims[1][model.indices("r", circuit.roles)][:, columns]
        for off, weight in (((classes - targets).abs(), _PRIOR), ((roles - linked).abs(), _LINK_PRIOR)):
            if not off.numel():
                continue
            loss = loss - weight * (1 - off + 1e-6).log().mean()
            if (
                strict
            ):  # Under Łukasiewicz's t-norm, halves everywhere would cost nothing, and round to no model.
                loss = loss + 2 * weight * (off * (1 - off)).mean()
            # A saturated sigmoid passes no gradient, and so could never be put right.
            loss = loss + (off.logit(1e-7).abs() - _SUREST).relu().square().mean()
        return loss

    def _assertion_loss(self, model: Falcon, generator: torch.Generator, done: float) -> Tensor:
        settings, t = self._settings, model.tensors

        def logits(shape: str, rows: Tensor) -> Tensor:
            first, *rest = rows.to(self._device).T
            if shape == "subclass":
                return model.logits(t["classes"][rest[0]], model.elements[first])
            return model.logits(model.elements[first] + t["roles"][rest[0]], model.elements[rest[1]])

        # Each class has a made-up member, or all could be empty.
        made_up = batch(self._populated, settings.batch_size, generator)[:, None].expand(-1, 2)
        groups = [
            (shape, batch(rows, settings.batch_size, generator)) for shape, rows in self._asserted.items()
        ]
        signed = [-logits(shape, rows) for shape, rows in [("subclass", made_up), *groups]]
        if settings.negatives and (not settings.strict or (settings.dele and done < 0.5)):
            for shape, rows in groups + [("subclass", made_up)] * (settings.dele and len(made_up) > 0):
                signed.append(
                    logits(shape, self._corrupt(shape, rows.repeat(settings.negatives, 1), generator))
                )
        return sum(
            (softplus(each).mean() for each in signed if len(each)), torch.zeros((), device=self._device)
        )


def _uniform(shape: tuple[int, int], generator: torch.Generator) -> Tensor:
    """Xavier's, for a square matrix of this width."""
    return (torch.rand(shape, generator=generator) * 2 - 1) * math.sqrt(3 / shape[1])
