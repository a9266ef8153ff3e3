"""Name the kind of an axiom that a method could not use."""

from gose.ontology import axioms as ax
from gose.ontology.axioms import Axiom
from gose.ontology.shapes import shaped

_CONSTRUCTS = {
    ax.Opaque: "data or self restriction",
    ax.Cardinality: "cardinality",
    ax.Only: "only",
    ax.Or: "or",
}
_CONSTRUCTS |= {ax.Not: "not"}
_AXIOMS = {ax.InverseRoles: "inverse or symmetric role", ax.Reflexive: "reflexive role", ax.Range: "range"}


def kind_of(axiom: Axiom) -> str:
    if isinstance(axiom, ax.Unsupported):
        return axiom.kind
    if not all(map(ax.is_plain, ax.signature(axiom)[1])):
        return "inverse or top role"
    if isinstance(axiom, ax.SubRoleOf):
        return "role chain" if axiom.chain[1:] else "subrole"
    if type(axiom) in _AXIOMS:
        return _AXIOMS[type(axiom)]
    found = {type(part) for i in ax.inclusions(axiom) for side in (i.sub, i.sup) for part in ax.parts(side)}
    form = shaped(axiom)
    plain = "domain" if form and form.shape == "domain" else "class axiom"
    return next((word for kind, word in _CONSTRUCTS.items() if kind in found), plain)
