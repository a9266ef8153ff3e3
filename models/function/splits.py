"""Divide annotated proteins into sets to train, validate and test on."""

import tempfile
from array import array
from collections.abc import Collection, Mapping
from datetime import date
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gose.errors import InputError
from gose.reference import diamond
from gose.reference.sources import AnnotatedProteins

Splits = dict[str, dict[str, Collection[str]]]
"""A set's name → its proteins → their terms."""

# Every hit counts. With DIAMOND's default of 25, links between families would be missed.
_ALL_AGAINST_ALL = ("--very-sensitive", "--evalue", "0.001", "-k", "0", "--algo")
# A query's own index is the quicker for a small set, and slows down with a large one.
_MOST_FOR_QUERY_INDEX = 2_000_000


def by_similarity(proteins: AnnotatedProteins, share: float, seed: int, threads: int | None) -> Splits:
    """Each of four held-out sets gets about `share` of the proteins.

    A remote protein has no DIAMOND hit outside its set. A typical one is drawn from the rest, so most
    have relatives in training. Identical sequences are never parted.
    """
    names = sorted(proteins.records)
    sequences = sorted({record.sequence for record in proteins.records.values()})
    number_of = {sequence: number for number, sequence in enumerate(sequences)}
    twins = np.array([number_of[proteins.records[name].sequence] for name in names])
    random, size = np.random.default_rng(seed), max(round(share * len(names)), 1)
    free = np.ones(len(names), dtype=bool)
    chosen = {}
    for kind, groups in (("remote", _families(sequences, threads)[twins]), ("typical", twins)):
        for use in ("valid", "test"):
            sizes = np.bincount(groups[free], minlength=groups.max() + 1)
            # A large family would be most of a set by itself.
            drawn = random.permutation(np.flatnonzero((sizes > 0) & (sizes <= max(size // 5, 1))))
            chosen[f"{use}_{kind}"] = taken = np.isin(groups, drawn[sizes[drawn].cumsum() <= size])
            free &= ~taken
    return _checked(
        {
            split: {names[row]: proteins.terms[names[row]] for row in np.flatnonzero(rows)}
            for split, rows in {"train": free, **chosen}.items()
        },
        "There are too few small families. Give more proteins.",
    )


def _families(sequences: list[str], threads: int | None) -> np.typing.NDArray[np.int64]:
    """Connected components of the hits."""
    queries, targets = array("i"), array("i")
    options = (*_ALL_AGAINST_ALL, str(int(sum(map(len, sequences)) <= _MOST_FOR_QUERY_INDEX)))
    with tempfile.TemporaryDirectory() as folder:
        diamond.make_database(sequences, database := Path(folder, "all.dmnd"), threads)
        for query, hit in diamond.search(sequences, database, options, threads):
            queries.append(query)
            targets.append(hit.target)
    links = sparse.coo_array((np.ones(len(queries), dtype=bool), (queries, targets)), (len(sequences),) * 2)
    return np.asarray(connected_components(links, directed=False)[1], dtype=np.int64)


def by_date(proteins: AnnotatedProteins, valid_from: date, test_from: date) -> Splits:
    """A protein goes by its first annotation, and keeps only those made before the next set begins."""
    if undated := sorted(proteins.terms.keys() - proteins.dates.keys()):
        raise InputError(f"{len(undated):,} proteins have annotations with no date, such as {undated[0]}.")
    ends: Mapping[str, date] = {"train": valid_from, "valid": test_from, "test": date.max}
    splits: Splits = {split: {} for split in ends}
    for name, dates in sorted(proteins.dates.items()):
        split = next(split for split, end in ends.items() if min(dates.values()) < end or end == date.max)
        splits[split][name] = [term for term, day in dates.items() if day < ends[split]]
    days = [min(dates.values()) for dates in proteins.dates.values()]
    return _checked(splits, f"The proteins' dates run from {min(days)} to {max(days)}.")


def _checked(splits: Splits, advice: str) -> Splits:
    if empty := [name for name, proteins in splits.items() if not proteins]:
        raise InputError(f"The set {empty[0]} would be empty. {advice}")
    return splits
