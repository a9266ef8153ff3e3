"""CatE (Zhapa-Camacho and Hoehndorf 2024): the lattice of an ontology's concepts. An edge is an inclusion."""

from collections import defaultdict
from collections.abc import Iterator

from gose.ontology import axioms as ax
from gose.ontology.axioms import BOTTOM, TOP, And, Concept, Not, Or, Some, is_nominal
from gose.ontology.document import Ontology
from gose.ontology.manchester import concept_text
from gose.ontology.projections.graph import SUBCLASS, Options, Source, Triple

Arrow = tuple[Concept, Concept]


def cate(ontology: Ontology, options: Options) -> Iterator[Source]:
    lattice = Lattice(ontology)
    if options.saturate:
        lattice.saturate()
    for axiom in ontology.axioms:
        yield axiom, (_edge((_canonical(i.sub), _canonical(i.sup))) for i in ax.inclusions(axiom))
    yield None, map(_edge, lattice.arrows)


def _edge(arrow: Arrow) -> Triple:
    return (concept_text(arrow[0]), SUBCLASS, concept_text(arrow[1]))


def _canonical(concept: Concept) -> Concept:
    """One node for expressions that differ only in the order of operands, or by a double negation."""
    match concept:
        case And(operands) | Or(operands):
            return _joined(type(concept), *map(_canonical, operands))
        case Not(operand):
            return _negated(_canonical(operand))
        case Some(role, filler) | ax.Only(role, filler):
            return type(concept)(role, _canonical(filler))
    return concept


def _joined(kind: type[And | Or], *operands: Concept) -> Concept:
    first, *others = sorted(set(operands), key=concept_text)
    return kind((first, *others)) if others else first


def _negated(concept: Concept) -> Concept:
    if isinstance(concept, Not):
        return concept.operand
    return BOTTOM if concept == TOP else TOP if concept == BOTTOM else Not(concept)


class Lattice:
    """P → P is left out, since it holds in any order. The parts of a role are nodes of their own."""

    def __init__(self, ontology: Ontology) -> None:
        self.arrows: set[Arrow] = set()
        self._nodes: set[Concept] = set()
        for name in ontology.classes:
            self._add_node(Not(name))
        for name in ontology.individuals:
            self._add_node(name)
        for inclusion in (i for axiom in ontology.axioms for i in ax.inclusions(axiom)):
            sub, sup = _canonical(inclusion.sub), _canonical(inclusion.sup)
            self._add(sub, sup)
            if not is_nominal(sub):
                self._add(TOP, _joined(Or, _negated(sub), sup))
            elif isinstance(sup, Some) and is_nominal(sup.filler):
                self._add(sub, ax.Opaque(f"domain of {sup.role}"))
                self._add(sup.filler, ax.Opaque(f"codomain of {sup.role}"))

    def _add(self, sub: Concept, sup: Concept) -> None:
        if sub != sup:
            self.arrows.add((sub, sup))
        self._add_node(sub)
        self._add_node(sup)

    def _add_node(self, node: Concept) -> None:
        if node in self._nodes:
            return
        self._nodes.add(node)
        self._add(BOTTOM, node)
        self._add(node, TOP)
        match node:
            case And(operands):
                for operand in operands:
                    self._add(node, operand)
            case Or(operands):
                for operand in operands:
                    self._add(operand, node)
            case Not(operand):
                self._add(_joined(And, operand, node), BOTTOM)
                self._add(TOP, _joined(Or, operand, node))
            case Some(role, filler):
                part = f"{role} into {concept_text(filler)}"
                self._add(ax.Opaque(part), role)
                self._add(ax.Opaque(f"codomain of {part}"), filler)
                self._equate(ax.Opaque(f"domain of {part}"), node)
            case ax.Only(role, filler):
                self._equate(node, Not(Some(role, _negated(filler))))

    def _equate(self, first: Concept, second: Concept) -> None:
        self._add(first, second)
        self._add(second, first)

    def saturate(self) -> None:
        """One round of the sound rules. Each round makes new nodes, so there is no last one."""
        roles = defaultdict(list)
        for node in self._nodes:
            if isinstance(node, Some):
                roles[node.filler].append(node.role)
        for sub, sup in list(self.arrows):
            match sub, sup:
                case And((c, d)), ax.BOTTOM:
                    self._add(c, _negated(d))
                    self._add(d, _negated(c))
                case ax.TOP, Or((c, d)):
                    self._add(_negated(c), d)
                    self._add(_negated(d), c)
                case _, Not(d) if sub != BOTTOM:
                    self._add(d, _negated(sub))
                    self._add(_joined(And, sub, d), BOTTOM)
            for role in roles.get(sub, ()) if sub != BOTTOM and not isinstance(sup, Or) else ():
                self._add(Some(role, sub), Some(role, sup))
