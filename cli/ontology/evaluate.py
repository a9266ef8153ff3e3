"""`gose ontology evaluate`"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gose.cli.console import note
from gose.cli.ontology import options as shared
from gose.cli.ontology.models import train
from gose.cli.options import AllEvidence, Device, Output, Threads, limit_threads
from gose.errors import InputError
from gose.models.embeddings.settings import DEFAULT_METHOD

if TYPE_CHECKING:
    from gose.models.embeddings.contenders import Contender
    from gose.models.embeddings.model import Ranker
    from gose.ontology.tasks import Task

_HEADER = "method\taxioms\tranks\tcases\tMR\tmedian\tMRR\tHits@1\tHits@10\tHits@100\tAUC\tseconds\n"


@shared.with_settings
def evaluate(
    file: shared.File,
    task: Annotated[
        str, Option(help="subsumption, deduction, membership, interactions or associations.")
    ] = "subsumption",
    method: Annotated[
        list[str] | None,
        Option(
            help="Repeat it to compare, or give `all`. With its own settings: transe:projection=rdf,epochs=9"
        ),
    ] = None,
    output: Output = None,
    valid: Annotated[Path | None, Option(help="Held-out axioms, in place of a split of FILE.")] = None,
    test: Annotated[Path | None, Option(help="Likewise, for the test.")] = None,
    pairs: Annotated[
        Path | None, Option(help="For associations: rows of an id and one to find for it.")
    ] = None,
    classifier: Annotated[
        bool, Option("--classifier", help="Also rank pairs with a classifier on the vectors.")
    ] = False,
    validation: Annotated[
        bool, Option("--validation", help="Rank the validation set, to choose settings.")
    ] = False,
    limit: Annotated[int, Option(min=1, help="Rank a seeded sample of at most so many cases.")] = 20_000,
    splits: Annotated[Path | None, Option(metavar="DIR", help="Write the three parts here.")] = None,
    annotations: shared.Annotations = None,
    interactions: shared.Interactions = None,
    all_evidence: AllEvidence = False,
    skip_missing_imports: shared.SkipImports = False,
    device: Device = "auto",
    threads: Threads = None,
    *,
    chosen: dict[str, Any],
) -> None:
    """Split, train, and rank what was held out: MR, MRR, Hits@k and AUC, raw and filtered."""
    from gose.formats.streams import write_text
    from gose.models.embeddings.contenders import contenders
    from gose.ontology import tasks
    from gose.ontology.facts import read_pairs
    from gose.ontology.readers import read_ontology

    tasks.check_task(task := task.lower(), bool(valid or test))
    if pairs and task != "associations":
        raise InputError("--pairs is for --task associations.")
    methods = contenders(method or [DEFAULT_METHOD], chosen, task)
    shared.check_outputs([file, valid, test, pairs, interactions, *(annotations or ())], [output])
    from gose.models.embeddings import ranking

    with_texts = any(settings and settings.reads_texts for _, settings in methods)
    ontology = shared.read(file, skip_missing_imports, with_texts=with_texts)
    facts = shared.read_facts(ontology, annotations, interactions, all_evidence)
    given = [read_ontology(part) if part else None for part in (valid, test)]
    seed = chosen.get("seed", 0)
    split = tasks.make_task(task, ontology, facts, seed, given, read_pairs(pairs) if pairs else ())
    sizes = (len(split.validation), len(split.test), len(split.candidates))
    note("{:,} cases to validate on, {:,} to test, and {:,} candidates.".format(*sizes))
    if split.dropped:
        note(f"Dropped {split.dropped:,} held-out cases that are trivial, or have names that training lacks.")
    ranking.held_out(split, validation)
    if splits:
        tasks.write_task(split, splits)
    limit_threads(threads)
    lines, failures = [_HEADER], []
    for contender in methods:
        started = time.monotonic()
        try:
            for label, rankers, asked in _rankers(contender, split, classifier, seed, device):
                seconds = f"{time.monotonic() - started:.0f}"
                found = ranking.evaluate(rankers, asked, validation=validation, limit=limit)
                for shape, kind, cases, mean, median, *shares in found:
                    figures = (f"{mean:.1f}", f"{median:.1f}", *(f"{share:.4f}" for share in shares))
                    lines.append("\t".join([label, shape, kind, str(cases), *figures, seconds]) + "\n")
                note(f"{label}: filtered AUC {found[-1].auc:.4f}")
        except InputError as error:  # The other methods' hours are not thrown away.
            failures.append(f"{contender.label}: {error}")
    if lines[1:]:
        write_text(output, lines)
    if failures:
        raise InputError("\n".join(failures))


def _rankers(
    contender: "Contender", task: "Task", classifier: bool, seed: int, device: str
) -> Iterator[tuple[str, "list[Ranker]", "Task"]]:
    from gose.models.embeddings.classifier import PairClassifier
    from gose.models.embeddings.similarity import Similarity
    from gose.ontology.tasks import of_pairs

    label, settings = contender
    if settings is None:
        yield label, [Similarity(task.training, task.facts, label)], task
        return
    embedding = train(task.training, task.facts, settings, device)
    yield label, embedding.rankers(task), task
    if classifier:
        yield f"{label} + classifier", [PairClassifier(embedding.cosines, task.pairs, seed)], of_pairs(task)
