"""`gose ontology embed`, `entails` and `plot`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from gose.cli.console import Progress, count, note
from gose.cli.ontology import options as shared
from gose.cli.options import AllEvidence, Device, Output, Threads, limit_threads
from gose.errors import InputError
from gose.models.embeddings.settings import DEFAULT_METHOD, Settings

if TYPE_CHECKING:
    from gose.models.embeddings.embedding import Embedding
    from gose.ontology.document import Ontology
    from gose.ontology.facts import Facts

_MOST_FOR_FALCON = 1000  # Classes and individuals. Past this, `entails` takes a faster method by default.
_VERDICTS = {True: "entailed", False: "not entailed", None: "unknown"}


def train(
    ontology: "Ontology", facts: "Facts | None", settings: Settings, device: str, skipped: Path | None = None
) -> "Embedding":
    from gose.models.embeddings import embedding

    with Progress(
        f"Training {count(settings.models, 'model')} with {settings.method}", settings.models
    ) as bar:
        trained = embedding.embed(
            ontology, settings, facts, device=device, on_step=lambda share: bar.advance(share, True)
        )
    shared.report_unused(ontology, trained.unused, settings.method, skipped)
    return trained


def _load(folder: Path, ontology: "Ontology", method: str | None, chosen: dict[str, Any]) -> "Embedding":
    from gose.models.embeddings.embedding import Embedding

    if method or chosen:
        raise InputError("The method and its settings are fixed in a saved embedding.")
    return Embedding.load(folder, ontology)


def _report_checks(embedding: "Embedding") -> None:
    from gose.ontology.manchester import axiom_text, labelled

    for number, check in enumerate(embedding.check(), start=1):
        verdict = "It is a checked model." if check.is_model else "It is an approximation."
        holding = check.tested - len(check.failing)
        note(f"Model {number}: {holding:,} of {check.tested:,} axioms hold. {verdict}")
        for axiom in check.failing[:5] if embedding.settings.strict else ():
            note(f"  Fails: {axiom_text(axiom, labelled(embedding.ontology))[:200]}")


@shared.with_settings
def embed(
    file: shared.File,
    output: Annotated[
        Path, Option("-o", "--output", metavar="DIR", help="A folder for the models and vectors.")
    ],
    method: shared.Method = None,
    annotations: shared.Annotations = None,
    interactions: shared.Interactions = None,
    all_evidence: AllEvidence = False,
    skipped: shared.Skipped = None,
    skip_missing_imports: shared.SkipImports = False,
    device: Device = "auto",
    threads: Threads = None,
    *,
    chosen: dict[str, Any],
) -> None:
    """Train models or vectors of an ontology, and save them, also as word2vec text."""
    settings = Settings.of(method or DEFAULT_METHOD, **chosen)
    from gose.formats.streams import write_text
    from gose.models.embeddings.embedding import check_unused

    check_unused(output)
    ontology = shared.read(file, skip_missing_imports, with_texts=settings.reads_texts)
    facts = shared.read_facts(ontology, annotations, interactions, all_evidence)
    output.mkdir(parents=True, exist_ok=True)
    shared.check_outputs([file, interactions, *(annotations or ())], [output / "vectors.txt", skipped])
    limit_threads(threads)
    embedding = train(ontology, facts, settings, device, skipped)
    write_text(output / "vectors.txt", embedding.word2vec())
    embedding.save(output)
    _report_checks(embedding)
    wanted = {*ontology.classes, *ontology.individuals, *facts.entities}
    if missing := len(wanted.difference(embedding.models[0].names.classes)):
        note(f"{missing:,} of {len(wanted):,} classes and entities have no vector: the method skips them.")
    note(f"Saved in {output}.")


@shared.with_settings
def entails(
    file: shared.File,
    axioms: Annotated[
        list[str], Argument(metavar="AXIOM...", help="Such as 'Father SubClassOf hasChild some Thing'.")
    ],
    output: Output = None,
    method: shared.Method = None,
    saved: shared.Saved = None,
    reasoner_only: Annotated[bool, Option("--reasoner-only", help="Train no model.")] = False,
    skip_missing_imports: shared.SkipImports = False,
    device: Device = "auto",
    threads: Threads = None,
    *,
    chosen: dict[str, Any],
) -> None:
    """Ask whether axioms hold in several models of an ontology, and what the reasoner says."""
    from gose.formats.streams import write_text
    from gose.formats.writers.tables import as_text
    from gose.ontology.manchester import axiom_text, labelled, parse_axiom
    from gose.ontology.reasoner import Reasoner

    shared.check_outputs([file], [output])
    ontology = shared.read(file, skip_missing_imports)
    embedding = _load(saved, ontology, method, chosen) if saved else None
    ontology = embedding.theory if embedding else ontology
    questions, reasoner = [parse_axiom(text, ontology) for text in axioms], Reasoner(ontology)
    rows = [[as_text(axiom_text(q, labelled(ontology))), _VERDICTS[reasoner.verdict(q)]] for q in questions]
    if not reasoner.consistent:
        note("The ontology is inconsistent, so it entails everything, and has no model.")
    if reasoner_only:
        shared.report_unused(ontology, reasoner.skipped, "The reasoner", None)
    else:
        limit_threads(threads)
        small = len(ontology.classes) + len(ontology.individuals) <= _MOST_FOR_FALCON
        settings = Settings.of(method or ("falcon" if small else DEFAULT_METHOD), **{"models": 5} | chosen)
        from gose.models.embeddings.embedding import check_gives_truth

        check_gives_truth((embedding.settings if embedding else settings).method)
        embedding = embedding or train(ontology, None, settings, device)
        for row, question in zip(rows, questions, strict=True):
            try:
                row += [f"{value:.3f}" for value in embedding.entails(question)]
            except InputError as error:
                note(f"{row[0]}: {error}")
                row += ["", "", ""]
    header = ["axiom", "reasoner", *["min", "mean", "max"] * (not reasoner_only)]
    write_text(output, ("\t".join(row) + "\n" for row in [header, *rows]))


@shared.with_settings
def plot(
    file: shared.File,
    output: Annotated[Path, Option("-o", "--output", help="A .png, .svg or .pdf file.")],
    method: shared.Method = None,
    saved: shared.Saved = None,
    show: Annotated[list[str] | None, Option(help="A class to label, by id or label. Repeatable.")] = None,
    skip_missing_imports: shared.SkipImports = False,
    device: Device = "auto",
    threads: Threads = None,
    *,
    chosen: dict[str, Any],
) -> None:
    """Draw a model: circles or boxes in two dimensions, which is the default, or else a projection."""
    settings = Settings.of(method or DEFAULT_METHOD, **{"dimension": 2} | chosen)
    from gose.models.embeddings import plot as drawing

    drawing.check_format(output)
    shared.check_outputs([file], [output])
    ontology = shared.read(file, skip_missing_imports, with_texts=settings.reads_texts)
    for name in () if saved else show or ():
        ontology.find(name)
    limit_threads(threads)
    embedding = _load(saved, ontology, method, chosen) if saved else train(ontology, None, settings, device)
    _report_checks(embedding)
    drawing.plot(embedding, output, show or ())
