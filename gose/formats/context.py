"""What a user knows of proteins besides their sequences, joined to the records by their ids."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from gose.errors import InputError
from gose.formats.annotations import read_annotations
from gose.formats.domains import read_domains
from gose.formats.edges import Names, read_edges
from gose.formats.fasta import Context, Record, accession, printable
from gose.formats.streams import Source, source_name

KINDS = ("interactions", "domains", "functions")
_IN_DESCRIPTION = re.compile(r"(?:\bGN=|\[gene=|\[locus_tag=)([^\s\]]+)")


@dataclass(frozen=True)
class ContextFiles:
    interactions: Source | None = None
    domains: Source | None = None
    functions: Source | None = None  # Known annotations. A model reads only their molecular functions.
    min_score: float | None = None
    all_evidence: bool = False

    def __post_init__(self) -> None:
        if self.min_score is not None and not self.interactions:
            raise InputError("--min-score is the cut-off for --interactions.")

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(kind for kind in KINDS if getattr(self, kind))


NO_FILES = ContextFiles()


class _Index:
    """A record answers to its id and its accession. Also to its entry name or gene, if no other has that."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._exact: dict[str, list[str]] = defaultdict(list)
        self._loose: dict[str, list[str]] = defaultdict(list)
        self.example, self.size = "", 0
        for record in (record for record in records if not record.skipped):
            stated = record.original_id or record.id
            names = {record.id, stated, accession(stated)}
            for name in names:
                self._exact[name].append(record.id)
            names |= {stated.rpartition("|")[2], re.sub(r"\.\d+$", "", stated)}
            for name in {name.casefold() for name in (*names, *_IN_DESCRIPTION.findall(record.description))}:
                self._loose[name].append(record.id)
            self.example, self.size = self.example or record.id, self.size + 1
        self.find = lru_cache(maxsize=2**18)(self._find)

    def _find(self, names: Names) -> list[str]:
        for name in names:
            if found := self._exact.get(name) or self._exact.get(accession(name)):
                return found
        return next((found for name in names if len(found := self._loose.get(name.casefold(), [])) == 1), [])


class Contexts:
    """A file that names none of the records is an error. `note` hears of the other misses."""

    def __init__(self, records: Iterable[Record], files: ContextFiles, note: Callable[[str], None]) -> None:
        self._index, self._note = _Index(records if files.kinds else ()), note
        self._partners = self._network(files.interactions, files.min_score) if files.interactions else {}
        self._domains, self._functions = dict[str, set[str]](), dict[str, set[str]]()
        if files.domains:
            self._domains = self._joined(read_domains(files.domains), files.domains, "domains")
        if files.functions:
            known = read_annotations(files.functions, all_evidence=files.all_evidence)
            self._report_dropped(known.dropped, files.functions)
            self._functions = self._joined(known.terms, files.functions, "known functions")

    def attach(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            found = [table.get(record.id, ()) for table in (self._partners, self._domains, self._functions)]
            yield (
                replace(record, context=Context(*(tuple(sorted(s)) for s in found))) if any(found) else record
            )

    def _network(self, source: Source, min_score: float | None) -> dict[str, set[str]]:
        partners: dict[str, set[str]] = defaultdict(set)
        dropped, unmatched = Counter[str](), set[str]()
        for ends in read_edges(source, dropped, min_score):
            firsts, seconds = map(self._index.find, ends)
            unmatched.update(
                names[0] for names, found in zip(ends, (firsts, seconds), strict=True) if not found
            )
            for a, b in ((a, b) for a in firsts for b in seconds if a != b):
                partners[a].add(b)
                partners[b].add(a)
        self._report_dropped(dropped, source)
        self._report(source, len(partners), unmatched, "partners")
        return partners

    def _joined(self, table: Mapping[str, Collection[str]], source: Source, what: str) -> dict[str, set[str]]:
        joined: dict[str, set[str]] = defaultdict(set)
        for name, values in table.items():
            for record in self._index.find((name,)):
                joined[record].update(values)
        self._report(source, len(joined), {name for name in table if not self._index.find((name,))}, what)
        return joined

    def _report(self, source: Source, matched: int, unmatched: set[str], what: str) -> None:
        name, index = source_name(source), self._index
        examples = printable(", ".join(name[:40] for name in sorted(unmatched)[:3]))
        if not matched:
            ids = (
                f" Its ids look like {examples}, and the proteins' like {index.example}." if examples else ""
            )
            raise InputError(f"{name} gives none of the proteins any {what}.{ids}")
        misses = f" Ids that match no protein: {len(unmatched):,}, such as {examples}." if unmatched else ""
        self._note(f"{name}: {matched:,} of {index.size:,} proteins have {what}.{misses}")

    def _report_dropped(self, dropped: Counter[str], source: Source) -> None:
        for reason, number in dropped.items():
            self._note(f"{source_name(source)}: rows left out {reason}: {number:,}.")
