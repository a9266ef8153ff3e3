"""Options and notes that the ontology commands share."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from gose.cli.console import count, note
from gose.cli.options import with_options
from gose.errors import InputError
from gose.models.embeddings.settings import DEFAULTS

if TYPE_CHECKING:
    from gose.ontology.axioms import Axiom
    from gose.ontology.document import Ontology
    from gose.ontology.facts import Facts

_TRAINING, _FACTS = "Training", "Facts about entities"
_SHOWN = 5

File = Annotated[str, Argument(metavar="FILE", help="An ontology in OBO or OWL, plain or gzipped.")]
SkipImports = Annotated[bool, Option("--skip-missing-imports", help="Go on without imports that are absent.")]
Skipped = Annotated[
    Path | None, Option(metavar="FILE", help="List here every axiom that was not used in full.")
]
Method = Annotated[str | None, Option(help=f"{', '.join(DEFAULTS)}.", show_default=False)]
Saved = Annotated[
    Path | None, Option("--embedding", metavar="DIR", help="Use the models that `embed` saved.")
]
Annotations = Annotated[
    list[Path] | None,
    Option(help="GAF, an HPO file, or rows of an id and a class. Repeatable.", rich_help_panel=_FACTS),
]
Interactions = Annotated[
    Path | None, Option(help="Rows of two ids, STRING's links or a BioGRID table.", rich_help_panel=_FACTS)
]

_SETTINGS: dict[str, tuple[Any, str]] = {
    "models": (int, "How many to train. They differ only in their seeds."),
    "dimension": (int, "Of the space."),
    "epochs": (int, "By default, as many as make a set number of steps."),
    "batch_size": (int, "Triples, or axioms of each form, in a step."),
    "learning_rate": (float, "At the start."),
    "margin": (float, "γ. For balls and boxes, under 0 asks for room to spare."),
    "negatives": (int, "False axioms for each true one."),
    "dele": (bool, "Draw negatives for every form, and none that is entailed."),
    "strict": (bool, "Use losses that are 0 only in a model, and look for one."),
    "distance": (float, "δ of box2el: how far a negative should miss."),
    "bump_weight": (float, "λ of box2el."),
    "t_norm": (str, "For falcon: product, minimum or lukasiewicz."),
    "anonymous": (int, "For falcon: unnamed individuals."),
    "projection": (str, "For transe, conve, order and walks. Default: owl2vec-star."),
    "reverse": (bool, "Add an edge from a class to each subclass and instance."),
    "saturate": (bool, "Add CatE's inferred edges."),
    "walks": (int, "From each node, in an epoch."),
    "length": (int, "Of a walk, in edges."),
    "window": (int, "Of skip-gram."),
    "mix": (bool, "For owl2vec-star: add sentences of words with one IRI."),
    "pretrained": (str, "For opa2vec and owl2vec-star: word vectors in word2vec's format."),
    "seed": (int, "Default: 0."),
}

with_settings = with_options(_SETTINGS, _TRAINING)


def read(file: str, skip_missing_imports: bool = False, *, with_texts: bool = False) -> "Ontology":
    from gose.ontology.readers import read_ontology

    ontology = read_ontology(file, skip_missing_imports=skip_missing_imports, with_texts=with_texts)
    sizes = (len(ontology.axioms), len(ontology.classes), len(ontology.roles), len(ontology.individuals))
    note("Read {} on {}, {} and {}.".format(*map(count, sizes, ("axiom", "class", "role", "individual"))))
    return ontology


def read_facts(
    ontology: "Ontology", annotations: list[Path] | None, interactions: Path | None, all_evidence: bool
) -> "Facts":
    from gose.ontology.facts import Facts, read_classes, read_pairs, undirected

    dropped = Counter[str]()
    facts = Facts(edges=undirected(read_pairs(interactions, dropped)) if interactions else [])
    for reason, number in dropped.items():
        note(f"Dropped {count(number, 'row')} of {interactions} {reason}.")
    for file in annotations or []:
        found, dropped = read_classes(file, ontology, all_evidence=all_evidence)
        facts.add(found)
        for reason, number in dropped.items():
            note(f"Dropped {count(number, 'row')} of {file} {reason}.")
    if annotations and interactions:
        ends = {end for edge in facts.edges for end in edge}
        note(f"{len(ends & facts.classes.keys()):,} of the {len(ends):,} ids that interact have annotations.")
    return facts


def check_outputs(inputs: Sequence[str | Path | None], outputs: Sequence[Path | None]) -> None:
    from gose.cli.outputs import check_writable
    from gose.formats.streams import is_stream

    taken = {Path(file).resolve() for file in inputs if file}
    for file in (file for file in outputs if file and not is_stream(file)):
        if file.resolve() in taken:
            raise InputError(f"{file} is already an input or an output of this run. Choose another name.")
        taken.add(file.resolve())
        check_writable(file)


def report_unused(ontology: "Ontology", unused: Sequence["Axiom"], by: str, file: Path | None) -> None:
    from gose.formats.streams import write_text
    from gose.ontology.manchester import axiom_text, labelled
    from gose.ontology.unused import kind_of

    spell = labelled(ontology)
    if file:
        write_text(file, (f"{kind_of(axiom)}\t{axiom_text(axiom, spell)}\n" for axiom in unused))
    if unused:
        kinds = ", ".join(
            f"{kind} {number:,}" for kind, number in Counter(map(kind_of, unused)).most_common()
        )
        note(f"{by} left out all or part of {count(len(unused), 'axiom')}: {kinds}.")
        for axiom in () if file else unused[:_SHOWN]:
            note(f"  {axiom_text(axiom, spell)[:200]}")
        if len(unused) > _SHOWN and not file:
            note("  --skipped FILE lists them all.")
