"""Axioms in Manchester syntax, as Protégé shows them: written out, and read from a question."""

import re
from collections.abc import Callable
from typing import Literal, cast

from gose.errors import InputError
from gose.ontology import axioms as ax
from gose.ontology.axioms import BOTTOM, Axiom, Concept, is_nominal
from gose.ontology.document import Ontology

EXAMPLE = "Father SubClassOf hasChild some Person"
Spell = Callable[[str], str]

_TOKEN = re.compile(r"""<[^>\s]*>|'(?:[^']|'(?=[^\s(){},]))*'|"[^"]*"|[(){},]|[^\s(){},]+""")
_CURLY_QUOTES = str.maketrans("‘’“”", "''\"\"")
_VERBS = ("subclassof", "equivalentto", "disjointwith", "type")
_QUANTIFIERS = ("some", "only", "value", "min", "max", "exactly")
_KEYWORDS = {*_VERBS, *_QUANTIFIERS, "and", "that", "or", "not", *"(){},", ""}
_MOST_TOKENS = 200


def concept_text(concept: Concept, spell: Spell = str) -> str:
    """
    >>> concept_text(ax.And(("A", ax.Some("r", ax.Not("B")))))
    '(A and (r some (not B)))'
    """
    match concept:
        case ax.And(operands) | ax.Or(operands):
            word = " and " if isinstance(concept, ax.And) else " or "
            return f"({word.join(concept_text(operand, spell) for operand in operands)})"
        case ax.Not(operand):
            return f"(not {concept_text(operand, spell)})"
        case ax.Some(role, filler) | ax.Only(role, filler):
            return f"({spell(role)} {type(concept).__name__.lower()} {concept_text(filler, spell)})"
        case ax.Cardinality(role, filler, bound, number):
            return f"({spell(role)} {bound} {number} {concept_text(filler, spell)})"
        case ax.Opaque(text):
            return f"({text})"
    return spell(concept)


def axiom_text(axiom: Axiom, spell: Spell = str) -> str:
    def side(concept: Concept) -> str:
        return spell(concept) if isinstance(concept, str) else concept_text(concept, spell)[1:-1]

    match axiom:
        case ax.SubClassOf(ax.And((left, right)), sup) if sup == BOTTOM:
            return f"{side(left)} DisjointWith {side(right)}"
        case ax.SubClassOf(sub, sup):
            return f"{side(sub)} {'Type' if is_nominal(sub) else 'SubClassOf'} {side(sup)}"
        case ax.EquivalentTo(left, right):
            return f"{side(left)} EquivalentTo {side(right)}"
        case ax.SubRoleOf(chain, sup):
            return f"{' o '.join(map(spell, chain))} SubPropertyOf {spell(sup)}"
        case ax.Range(role, concept):
            return f"{spell(role)} Range {side(concept)}"
        case ax.Reflexive(role):
            return f"Reflexive {spell(role)}"
        case ax.InverseRoles(first, second):
            return f"{spell(first)} InverseOf {spell(second)}"
    return " ".join(axiom.text.split())


def labelled(ontology: Ontology) -> Spell:
    """Spells entities by their labels, also inside a fresh name."""

    def one(name: str) -> str:
        label = ontology.label(name)
        return f"'{label}'" if re.search(r"[\s(){},]", label) or label.lower() in _KEYWORDS else label

    return lambda name: (
        re.sub(r"[^\s()]*[:/#][^\s()]*", lambda m: one(m[0]), name) if " " in name else one(name)
    )


def parse_axiom(text: str, ontology: Ontology) -> ax.SubClassOf | ax.EquivalentTo:
    """`C SubClassOf D`, `C EquivalentTo D`, `C DisjointWith D` or `a Type C`, by id, label or IRI."""
    parser = _Parser(text, ontology)
    left, verb = parser.union(), parser.expect(*_VERBS)
    right = parser.union()
    parser.expect("")
    if verb == "type" and not is_nominal(left):
        raise InputError(f"In {text!r}, only an individual can have a Type. For a class, write SubClassOf.")
    if verb == "equivalentto":
        return ax.EquivalentTo(left, right)
    return ax.disjoint(left, right) if verb == "disjointwith" else ax.SubClassOf(left, right)


def parse_concept(text: str, ontology: Ontology) -> Concept:
    parser = _Parser(text, ontology)
    concept = parser.union()
    parser.expect("")
    return concept


class _Parser:
    def __init__(self, text: str, ontology: Ontology) -> None:
        self._text, self._ontology = text, ontology
        self._tokens = ["", *reversed(_TOKEN.findall(text.translate(_CURLY_QUOTES)))]
        if len(self._tokens) > _MOST_TOKENS:
            raise InputError(f"An axiom can have at most {_MOST_TOKENS} words and brackets.")

    def _peek(self) -> str:
        return self._tokens[-1].lower().rstrip(":") if self._tokens[-1] != ":" else ":"

    def _accept(self, *words: str) -> bool:
        return self._peek() in words and bool(self._tokens.pop())

    def expect(self, *words: str) -> str:
        if (word := self._peek()) not in words:
            raise self._unexpected()
        self._tokens.pop()
        return word

    def _unexpected(self) -> InputError:
        where = f"at {self._tokens[-1]!r}" if self._tokens[-1] else "at its end"
        return InputError(f"Cannot read {self._text!r}, {where}. Write it like {EXAMPLE!r}.")

    def union(self) -> Concept:
        operands = self._listed(self._intersection, "or")
        return operands[0] if len(operands) == 1 else ax.Or(operands)

    def _intersection(self) -> Concept:
        operands = self._listed(self._primary, "and", "that")
        return operands[0] if len(operands) == 1 else ax.And(operands)

    def _listed(self, item: Callable[[], Concept], *separators: str) -> tuple[Concept, ...]:
        items = [item()]
        while self._accept(*separators):
            items.append(item())
        return tuple(items)

    def _primary(self) -> Concept:
        if self._accept("not"):
            return ax.Not(self._primary())
        if self._accept("("):
            inner = self.union()
            self.expect(")")
            return inner
        if self._accept("{"):
            members = self._listed(lambda: self._ontology.find(self._words()), ",")
            self.expect("}")
            return members[0] if len(members) == 1 else ax.Or(members)
        words = self._words()
        if self._peek() not in _QUANTIFIERS:
            return self._ontology.find(words)
        role, quantifier = self._ontology.find(words, role=True), self.expect(*_QUANTIFIERS)
        if quantifier in ("some", "value", "only"):
            return (ax.Only if quantifier == "only" else ax.Some)(role, self._primary())
        if not re.fullmatch("[0-9]{1,9}", self._peek()):
            raise self._unexpected()
        number = int(self._tokens.pop())
        filler = ax.TOP if self._peek() in _KEYWORDS - {"(", "{", "not"} else self._primary()
        return ax.Cardinality(role, filler, cast(Literal["min", "max", "exactly"], quantifier), number)

    def _words(self) -> str:
        """A label needs no quotes unless it holds a keyword."""
        words = []
        while self._peek() not in _KEYWORDS:
            word = self._tokens.pop()
            words.append(word[1:-1] if word[0] in "'\"" and word[-1] == word[0] else word)
        if not words:
            raise self._unexpected()
        return " ".join(words)
