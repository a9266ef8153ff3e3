"""GO's taxon constraints, from its two tables or from its OBO files."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from gose.errors import InputError
from gose.formats.streams import open_text
from gose.formats.tables import go_id, rows
from gose.taxa.taxon import bare_taxon

# GO spells a union of taxa both NCBITaxon:Union_N and NCBITaxon_Union:N.
_TAXON = re.compile(r"NCBITaxon[:_](?:(Union)[:_])?(\d{1,12})\b", re.IGNORECASE)
_ONLY = re.compile(r"\b(RO[:_]000216[02]|only_in_taxon|in_taxon)\b")
_NEVER = re.compile(r"\b(RO[:_]0002161|never_in_taxon)\b")

_Group = int | str  # An NCBI id, or the name of a union.


class Constraints:
    def __init__(self) -> None:
        self._only: dict[_Group, set[str]] = defaultdict(set)
        self._never: dict[_Group, set[str]] = defaultdict(set)
        self._unions: dict[_Group, set[_Group]] = defaultdict(set)
        self._rules: list[tuple[frozenset[str], bool, list[tuple[int, ...]]]] = []
        self._sets: dict[tuple[int, ...], frozenset[str]] = {}

    def read_table(self, table: Path, *, only: bool) -> None:
        """Rows with a GO id first, and a taxon in a later column."""
        rules, started = self._only if only else self._never, False
        for number, cells in rows(table):
            term, group = go_id(cells[0]), _group("\t".join(cells[1:]))
            if term and group is not None:
                rules[group].add(term)
                started = True
            elif term or group is not None:
                raise InputError(
                    f"{table}, line {number} needs a GO id, and then a taxon such as NCBITaxon:2."
                )
        if not started:
            raise InputError(f"{table} has no rows of a GO id and a taxon.")

    def read_union_table(self, table: Path) -> None:
        """Rows with a union first, and a member's NCBI id last."""
        for number, cells in rows(table):
            if (union := _group(cells[0])) is not None:
                if not (member := bare_taxon(next(filter(None, reversed(cells))))):
                    raise InputError(f"{table}, line {number} does not end with a member's NCBI id.")
                self._unions[union].add(member.id)

    def read_obo(self, file: Path) -> None:
        """Constraints, unions or both. Only these few tags matter, so the file is not parsed in full."""
        for subject, tag, value in _clauses(file):
            if (group := _group(value)) is None:
                continue
            if term := go_id(subject):
                for relation, rules in ((_ONLY, self._only), (_NEVER, self._never)):
                    if relation.search(f"{tag} {value}"):
                        rules[group].add(term)
            elif tag == "union_of" and (union := _group(subject)) is not None:
                self._unions[union].add(group)

    def settle(self, lineage_of: Callable[[int], tuple[int, ...]], source: Path) -> None:
        """Call it once, when all files are read."""
        if not (self._only and self._never):
            raise InputError(f"{source} lacks GO's only-in-taxon or never-in-taxon constraints.")
        for only, rules in ((True, self._only), (False, self._never)):
            for group, terms in rules.items():
                lineages = [lineage_of(taxon) or (taxon,) for taxon in self._members(group, source)]
                self._rules.append((frozenset(terms), only, lineages))

    def _members(self, group: _Group, source: Path) -> set[int]:
        found, waiting = set(), [group]
        while waiting:
            if (member := waiting.pop()) not in found:
                found.add(member)
                if isinstance(member, str) and member not in self._unions:
                    raise InputError(f"{source} does not define {member}. Add go-taxon-groupings.obo.")
                waiting += self._unions.get(member, ())
        return {member for member in found if isinstance(member, int)}

    def forbidden(self, lineage: Sequence[int]) -> frozenset[str]:
        """A clade keeps what any of its members may have: plants keep the terms of flowering plants."""
        broken, above = [], set(lineage)
        for number, (_, only, lineages) in enumerate(self._rules):
            inside = any(other[-1] in above for other in lineages)
            if (not inside and all(lineage[-1] not in other for other in lineages)) if only else inside:
                broken.append(number)
        key = tuple(broken)
        if key not in self._sets:  # Thousands of taxa share a few sets.
            self._sets[key] = frozenset().union(*(self._rules[number][0] for number in broken))
        return self._sets[key]


def _group(text: str) -> _Group | None:
    if not (match := _TAXON.search(text)):
        return None
    return f"NCBITaxon_Union:{int(match[2]):07}" if match[1] else int(match[2])


def _clauses(file: Path) -> Iterator[tuple[str, str, str]]:
    """Each frame's id, with the tag and value of each of its lines."""
    subject = ""
    with open_text(file) as text:
        for line in text:
            tag, _, value = line.strip().partition(":")
            value = re.split(r" [!{]", value)[0].strip()
            if tag == "id":
                subject = value
            yield subject, tag, value
