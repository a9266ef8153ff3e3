"""`gose ontology classify`, `normalize` and `project`"""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from typer import Option

from gose.cli.console import count, note
from gose.cli.ontology import options as shared
from gose.cli.options import AllEvidence, Output
from gose.errors import InputError

_SHOWN = 10


def classify(
    file: shared.File,
    output: Output = None,
    every: Annotated[bool, Option("--all", help="Every entailed pair, not only the direct ones.")] = False,
    instances: Annotated[bool, Option("--instances", help="Individuals and their classes, instead.")] = False,
    labels: Annotated[bool, Option("--labels", help="Add the labels as further columns.")] = False,
    query: Annotated[
        str | None, Option(help="List what is under this class expression, in Manchester syntax, instead.")
    ] = None,
    skipped: shared.Skipped = None,
    skip_missing_imports: shared.SkipImports = False,
) -> None:
    """Write the inferred taxonomy: a class and a direct superclass on each line."""
    from gose.formats.streams import write_text
    from gose.formats.writers.tables import as_text
    from gose.ontology.axioms import BOTTOM, TOP, SubClassOf
    from gose.ontology.manchester import parse_concept
    from gose.ontology.names import iri_of
    from gose.ontology.reasoner import Reasoner

    shared.check_outputs([file], [output, skipped])
    ontology = shared.read(file, skip_missing_imports)
    wanted = parse_concept(query, ontology) if query else None
    reasoner, named = Reasoner(ontology), set(ontology.classes)
    shared.report_unused(ontology, reasoner.skipped, "The reasoner", skipped)
    if not reasoner.consistent:
        write_text(output, [f"{iri_of(TOP)}\t{iri_of(BOTTOM)}\n"])
        raise InputError("The ontology is inconsistent, so it entails everything.")
    taxonomy = reasoner.taxonomy

    def pairs() -> Iterator[tuple[str, str]]:
        for name in ontology.individuals if instances else ontology.classes:
            if not instances and name not in taxonomy.parents:
                above = [BOTTOM]
            elif every:
                above = sorted((reasoner.subsumers(name) & named) - {name})
            elif instances:
                above = reasoner.types(name)
            else:
                above = [*taxonomy.equivalents.get(name, ()), *taxonomy.parents[name]]
            is_everything = TOP in taxonomy.equivalents.get(name, ())
            yield from [(TOP, name)] * is_everything
            yield from ((name, other) for other in above if other != TOP)

    def line(pair: tuple[str, ...]) -> str:
        return (
            "\t".join([*map(iri_of, pair), *(as_text(ontology.label(name)) for name in pair if labels)])
            + "\n"
        )

    if wanted:
        among = ontology.individuals if instances else taxonomy.parents
        write_text(output, (line((name,)) for name in among if reasoner.entails(SubClassOf(name, wanted))))
    else:
        write_text(output, map(line, pairs()))
    names = [ontology.label(name) for name in taxonomy.unsatisfiable[:_SHOWN]]
    listed = f" ({', '.join(names)}{', …' * (len(taxonomy.unsatisfiable) > _SHOWN)})" if names else ""
    note(f"Unsatisfiable classes: {len(taxonomy.unsatisfiable):,}{listed}.")


def normalize(
    file: shared.File,
    output: Output = None,
    skipped: shared.Skipped = None,
    skip_missing_imports: shared.SkipImports = False,
) -> None:
    """Write the normal forms of EL++, as an ontology in functional syntax."""
    from gose.formats.streams import write_text
    from gose.ontology import normalize as rewriting
    from gose.ontology.functional import functional_syntax

    shared.check_outputs([file], [output, skipped])
    ontology = shared.read(file, skip_missing_imports)
    forms = rewriting.normalize(ontology.axioms)
    shared.report_unused(ontology, forms.skipped, "Normalising", skipped)
    write_text(output, functional_syntax(normal := ontology.with_axioms(forms.axioms())))
    note(f"Wrote {len(normal.axioms):,} normal forms, with {len(forms.fresh_classes):,} fresh classes.")


def project(
    file: shared.File,
    output: Output = None,
    method: Annotated[
        str, Option(help="taxonomy, dl2vec, onto2graph, owl2vec-star, rdf or cate.")
    ] = "owl2vec-star",
    format_name: Annotated[
        str | None, Option("--format", help="tsv, nt or graphml. By default, as the output is named.")
    ] = None,
    reverse: Annotated[bool, Option("--reverse", help="Add edges to subclasses and instances.")] = False,
    role: Annotated[list[str] | None, Option(help="For taxonomy: add this role's edges. Repeatable.")] = None,
    literals: Annotated[bool, Option("--literals", help="For owl2vec-star: add labels as nodes.")] = False,
    unreduced: Annotated[bool, Option("--unreduced", help="For onto2graph: keep implied edges.")] = False,
    saturate: Annotated[bool, Option("--saturate", help="For cate: add inferred edges.")] = False,
    annotations: shared.Annotations = None,
    interactions: shared.Interactions = None,
    all_evidence: AllEvidence = False,
    skipped: shared.Skipped = None,
    skip_missing_imports: shared.SkipImports = False,
) -> None:
    """Write an ontology as a graph, and say which axioms the graph loses or confuses."""
    from gose.formats.streams import write_text
    from gose.ontology import projections
    from gose.ontology.manchester import axiom_text, labelled
    from gose.ontology.projections.writers import writer_for

    options = {"reverse": reverse, "roles": role or (), "literals": literals}
    options |= {"unreduced": unreduced, "saturate": saturate}
    method, write = projections.checked_projection(method, **options), writer_for(format_name, output)
    shared.check_outputs([file, interactions, *(annotations or ())], [output, skipped])
    ontology = shared.read(file, skip_missing_imports)
    facts = shared.read_facts(ontology, annotations, interactions, all_evidence)
    graph = projections.project(ontology, method, facts, **options)
    write_text(output, write(graph, ontology))
    shared.report_unused(ontology, graph.lost, method, skipped)
    note(
        f"Wrote {count(len(graph.triples), 'triple')}. Axioms lost: {len(graph.lost):,}. "
        f"Axioms that fell on the same triple as another: {graph.merged:,}."
    )
    for axioms in islice(graph.shared.values(), 1):
        note(
            "  Such as " + ", and ".join(axiom_text(axiom, labelled(ontology))[:200] for axiom in axioms[:2])
        )
