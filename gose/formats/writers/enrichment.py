"""Inputs for enrichment and plotting tools. None has a header, or room for a comment."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from gose.formats.writers.options import Options
from gose.prediction import Prediction

REVIGO_MAX_TERMS = 2000  # For each aspect.


def topgo(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    return (f"{name}\t{', '.join(go_ids)}\n" for name, go_ids in _go_ids(predictions, options) if go_ids)


def goatools(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    # If the first id is all digits, goatools reads every id as an integer. So such ids go last.
    numbered = []
    for name, go_ids in _go_ids(predictions, options):
        line = f"{name}\t{';'.join(go_ids)}\n" if go_ids else ""
        if name.isdigit():
            numbered.append(line)
        else:
            yield line
    yield from numbered


def wego(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    return ("\t".join([name, *go_ids]) + "\n" for name, go_ids in _go_ids(predictions, options))


def term_to_gene(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    for name, go_ids in _go_ids(predictions, options):
        yield "".join(f"{go_id}\t{name}\n" for go_id in go_ids)


def term_to_name(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    names = {term.go_id: term.name for prediction in predictions for term in options.terms(prediction)}
    yield from (f"{go_id}\t{name}\n" for go_id, name in sorted(names.items()))


def gmt(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    members = defaultdict(list)
    for prediction in predictions:
        for term in options.terms(prediction):
            members[term.go_id, term.name].append(prediction.id)
    yield from ("\t".join([*term, *names]) + "\n" for term, names in sorted(members.items()))


def revigo(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    """The commonest terms first. No value follows, because REVIGO would take it for a p-value."""
    proteins = Counter((t.aspect, t.go_id) for prediction in predictions for t in options.terms(prediction))
    written: Counter[str] = Counter()
    for (aspect, go_id), _ in proteins.most_common():
        written[aspect] += 1
        if written[aspect] <= REVIGO_MAX_TERMS:
            yield f"{go_id}\n"


def background(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    return (f"{prediction.id}\n" for prediction in predictions)


def _go_ids(predictions: Iterable[Prediction], options: Options) -> Iterator[tuple[str, list[str]]]:
    return ((p.id, [term.go_id for term in options.terms(p)]) for p in predictions)
