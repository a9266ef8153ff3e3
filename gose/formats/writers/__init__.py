"""The output formats. A writer turns a stream of predictions into a stream of text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from gose.errors import InputError
from gose.formats.genes import GeneMap, merge_isoforms
from gose.formats.writers import annotation, enrichment, scores, tables
from gose.formats.writers.options import Options
from gose.ontology.go import ASPECTS
from gose.prediction import Prediction

__all__ = ["FORMATS", "Format", "Options", "find_format"]

Writer = Callable[[Iterable[Prediction], Options], Iterator[str]]


@dataclass(frozen=True)
class Format:
    writer: Writer
    ancestors: bool = False  # Whether its readers need them, whatever the user chose.
    threshold: float | None = None  # Its own default, in place of the model's.
    scores: bool = False  # Whether it shows scores, so that a class that is asked for can have any.
    marks: bool = False  # Whether it has room to mark a zero-shot term.

    @property
    def takes_zero_shot(self) -> bool:
        """With neither a mark nor a score, a guess would pass for an annotation."""
        return self.marks or self.scores

    def settle(self, options: Options) -> Options:
        default = 0 if options.among and self.scores else self.threshold
        threshold = default if options.threshold is None else options.threshold
        return replace(options, threshold=threshold, ancestors=options.ancestors or self.ancestors)

    def write(
        self, predictions: Iterable[Prediction], options: Options, genes: GeneMap | None = None
    ) -> Iterator[str]:
        options = self.settle(options)
        if not self.takes_zero_shot:
            predictions = (prediction.without_zero_shot() for prediction in predictions)
        return self.writer(
            merge_isoforms(predictions, genes, options.threshold) if genes else predictions, options
        )


FORMATS = {
    "tsv": Format(tables.tsv, scores=True, marks=True),
    "csv": Format(tables.comma_separated, scores=True, marks=True),
    "jsonl": Format(tables.json_lines, scores=True, marks=True),
    "report": Format(tables.report),
    "slim": Format(tables.slim_summary),
    "ec": Format(tables.ec_numbers, scores=True, marks=True),
    "cafa": Format(scores.cafa, ancestors=True, threshold=0.01, scores=True),
    "gaf": Format(annotation.gaf, marks=True),
    "gff3": Format(annotation.gff3),
    "topgo": Format(enrichment.topgo),
    "goatools": Format(enrichment.goatools),
    "clusterprofiler": Format(enrichment.term_to_gene, ancestors=True),
    "clusterprofiler-names": Format(enrichment.term_to_name, ancestors=True),
    "gmt": Format(enrichment.gmt, ancestors=True),
    "wego": Format(enrichment.wego),
    "revigo": Format(enrichment.revigo),
    "background": Format(enrichment.background),
    **{
        f"deepgo2-{aspect.lower()}": Format(
            partial(scores.deepgo2, aspect=aspect), ancestors=True, threshold=0.1, scores=True
        )
        for aspect in ASPECTS
    },
}


def find_format(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise InputError(f"{name!r} is not a format. Choose from: {', '.join(FORMATS)}, deepgo2.")
    return FORMATS[name.lower()]
