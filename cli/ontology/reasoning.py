"""`gose ontology classify` and `normalize`"""

from collections.abc import Iterator
from typing import Annotated

from typer import Option

from gose.cli.console import note
from gose.cli.ontology import options as shared
from gose.cli.options import Output
from gose.errors import InputError

_SHOWN = 10


def classify(
    file: shared.File,
    output: Output = None,
    every: Annotated[bool, Option("--all", help="Every entailed pair, not only the direct ones.")] = False,
    instances: Annotated[bool, Option("--instances", help="Individuals and their classes, instead.")] = False,
    labels: Annotated[bool, Option("--labels", help="Add the two labels as further columns.")] = False,
    skipped: shared.Skipped = None,
    skip_missing_imports: shared.SkipImports = False,
) -> None:
    """Write the inferred taxonomy: a class and a direct superclass on each line."""
    from gose.formats.streams import write_text
    from gose.formats.writers.tables import as_text
    from gose.ontology.axioms import BOTTOM, TOP
    from gose.ontology.names import iri_of
    from gose.ontology.reasoner import Reasoner

    shared.check_outputs([file], [output, skipped])
    ontology = shared.read(file, skip_missing_imports)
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

    def line(pair: tuple[str, str]) -> str:
        return (
            "\t".join([*map(iri_of, pair), *(as_text(ontology.label(name)) for name in pair if labels)])
            + "\n"
        )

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
