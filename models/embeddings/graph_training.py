"""Train TransE, the order embedding or ConvE on a projection."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize

from gose.errors import InputError
from gose.models.embeddings.conve import PREFIX, ConvE
from gose.models.embeddings.graphs import GraphModel
from gose.models.embeddings.model import OnStep, count_steps, unit_rows
from gose.models.embeddings.sampling import batch
from gose.models.embeddings.settings import Settings
from gose.models.embeddings.table import Names
from gose.ontology.document import Ontology
from gose.ontology.facts import Facts
from gose.ontology.projections import project
from gose.ontology.projections.graph import SUBCLASS, TYPE

_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 100, 500, 4000
_MOST_TAILS = 4096  # ConvE scores all nodes as tails, or in a larger graph so many.
_SMOOTHING = 0.1


class _Table:
    """Vectors under Adagrad, with one rate for each row. A step costs only the rows that it touches."""

    def __init__(self, vectors: Tensor) -> None:
        self.vectors, self._squares = vectors, vectors.new_full((len(vectors), 1), 1e-12)

    def descend(self, indices: Tensor, gradients: Tensor, rate: float, *, unit: bool = False) -> None:
        rows, which = indices.unique(return_inverse=True)
        sums = gradients.new_zeros(len(rows), gradients.shape[1]).index_add_(0, which, gradients)
        squares = self._squares[rows] + torch.linalg.vector_norm(sums, dim=1, keepdim=True).square()
        self._squares[rows] = squares
        moved = self.vectors.index_select(0, rows).addcmul_(sums, squares.rsqrt(), value=-rate)
        self.vectors.index_copy_(0, rows, normalize(moved, out=moved) if unit else moved)


class GraphTrainer:
    def __init__(self, ontology: Ontology, facts: Facts, settings: Settings, device: torch.device) -> None:
        self._settings, self._device = settings, device
        options = {"reverse": settings.reverse, "saturate": settings.saturate}
        graph = project(ontology, settings.projection or "cate", facts, **options)
        heads, relations, tails = zip(*graph.triples, strict=True) if graph.triples else ((), (), ())
        nodes = dict.fromkeys((*heads, *tails))
        named = dict.fromkeys((*ontology.classes, *ontology.individuals, *facts.entities))
        self.unused, self._names = graph.lost, Names([n for n in named if n in nodes], sorted(set(relations)))
        if not self._names.classes:
            raise InputError(f"The projection {settings.projection} makes no triple of this ontology.")
        # Only the named nodes are kept, so they come first.
        every = Names(list(dict.fromkeys((*self._names.classes, *nodes))), self._names.roles)
        self._triples, self._nodes = every.rows("some_right", graph.triples), len(every.classes)

    def train(self, seed: int, on_step: OnStep) -> GraphModel:
        settings, generator = self._settings, torch.Generator().manual_seed(seed)
        usual = _EPOCHS * len(self._triples) // settings.batch_size
        steps = count_steps(settings, len(self._triples), min(max(usual, _FEWEST_STEPS), _MOST_STEPS))
        fit = self._fit_conve if settings.method == "conve" else self._fit_distances
        with torch.random.fork_rng([self._device] if self._device.type == "cuda" else []):
            torch.manual_seed(seed)
            tensors = {name: t.detach().cpu() for name, t in fit(steps, generator, on_step).items()}
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise InputError("Training diverged. Try a lower --learning-rate.")
        kept = {
            name: tensors[name][: len(self._names.classes)] for name in tensors.keys() & {"vectors", "biases"}
        }
        return GraphModel(settings, self._names, tensors | kept)

    def _table(self, rows: int, generator: torch.Generator) -> _Table:
        return _Table(unit_rows(rows, self._settings.dimension, generator).to(self._device))

    def _fit_distances(self, steps: int, generator: torch.Generator, on_step: OnStep) -> dict[str, Tensor]:
        """The cost is the length of t − (h + r), or of its positive part. Gradients are written out."""
        settings, is_transe = self._settings, self._settings.method == "transe"
        nodes, relations = (self._table(n, generator) for n in (self._nodes, len(self._names.roles)))
        # In an order, inclusion is the order itself. Any other relation moves its head first.
        moves = torch.tensor([is_transe or role not in (SUBCLASS, TYPE) for role in self._names.roles])
        moves, k = moves[:, None].to(self._device), max(settings.negatives, 1)
        relations.vectors.mul_(moves * 0.1)
        for _ in range(steps):
            heads, roles, tails = batch(self._triples, settings.batch_size, generator).to(self._device).T
            others = torch.randint(self._nodes, (k * len(heads),), generator=generator).to(self._device)
            h, t, false = (nodes.vectors.index_select(0, rows) for rows in (heads, tails, others))
            h += relations.vectors.index_select(0, roles)
            gaps, false_gaps = t.sub_(h), false.view(k, *h.shape).sub_(h)
            if not is_transe:
                gaps.relu_(), false_gaps.relu_()
            costs, false_costs = (
                torch.linalg.vector_norm(x, dim=-1, keepdim=True) for x in (gaps, false_gaps)
            )
            if is_transe:  # [γ + E − E′]₊
                pushed = (settings.margin + costs > false_costs) / k
                pulled = pushed.sum(dim=0)
            else:  # E + [γ − mean E′]₊
                pushed = (settings.margin > false_costs.mean(dim=0)) / k
                pulled = torch.ones_like(costs)
            on_tails = gaps.mul_(pulled / costs.clamp(min=1e-9))
            on_others = false_gaps.mul_(-pushed / false_costs.clamp(min=1e-9))
            on_heads = on_others.sum(dim=0).add_(on_tails).neg_()
            gradients = torch.cat([on_heads, on_tails, on_others.flatten(0, 1)])
            nodes.descend(
                torch.cat([heads, tails, others]), gradients, settings.learning_rate, unit=is_transe
            )
            relations.descend(roles, on_heads.mul_(moves[roles]), settings.learning_rate)
            on_step(1 / steps)
        return {"vectors": nodes.vectors, "relations": relations.vectors}

    def _fit_conve(self, steps: int, generator: torch.Generator, on_step: OnStep) -> dict[str, Tensor]:
        """Each relation has an inverse, so that heads can be asked for as tails."""
        settings, device, count = self._settings, self._device, len(self._names.roles)
        triples = torch.cat([self._triples, self._triples.flip(1) + torch.tensor([0, count, 0])])
        questions, which = triples[:, :2].unique(dim=0, return_inverse=True)
        answers = sparse.csr_array(
            (np.ones(len(triples), np.float32), (which.numpy(), triples[:, 2].numpy()))
        )
        network, nodes = ConvE(settings.dimension).to(device), self._table(self._nodes, generator)
        relations = unit_rows(2 * count, settings.dimension, generator).to(device).requires_grad_()
        biases = torch.full((self._nodes,), -np.log(self._nodes + 1), device=device, requires_grad=True)
        optimiser = torch.optim.Adam(
            [*network.parameters(), relations, biases], settings.learning_rate, fused=True
        )
        for _ in range(steps):
            drawn = torch.randint(len(triples), (max(settings.batch_size, 2),), generator=generator)
            tails = torch.arange(self._nodes)
            if self._nodes > _MOST_TAILS:
                tails = torch.cat([triples[drawn, 2], batch(tails, _MOST_TAILS, generator)]).unique()
            labels = torch.from_numpy(answers[which[drawn].numpy()][:, tails.numpy()].toarray()).to(device)
            (heads, roles), tails = questions[which[drawn]].to(device).T, tails.to(device)
            used = nodes.vectors[rows := torch.cat([heads, tails])].requires_grad_()
            h, t = used.split([len(heads), len(tails)])
            logits = torch.addmm(biases[tails], network(h, relations[roles]), t.T)
            optimiser.zero_grad()
            targets = labels * (1 - _SMOOTHING) + _SMOOTHING / self._nodes
            binary_cross_entropy_with_logits(logits, targets, reduction="sum").backward()
            optimiser.step()
            assert used.grad is not None
            nodes.descend(rows, used.grad, 100 * settings.learning_rate)
            on_step(1 / steps)
        own = {PREFIX + name: tensor for name, tensor in network.state_dict().items()}
        return {"vectors": nodes.vectors, "relations": relations, "biases": biases} | own
