"""Protein domains: InterProScan's TSV, UniProt's flat file, or rows of a protein and its domains."""

import re
from collections import Counter, defaultdict
from itertools import chain, islice

from gose.errors import InputError
from gose.formats.streams import Source, open_text, source_name
from gose.formats.swissprot import entries_in
from gose.formats.tables import rows_in, split_ids

_INTERPRO = re.compile(r"(?i)\bIPR\d{6}\b")
_SCAN_COLUMNS = 11  # InterProScan leaves out the later ones for a match that InterPro has not integrated.
_ENTRY_START = re.compile(r"(?i)\W*ID\s+\S+\s.*;.*\d+ AA")


def read_domains(source: Source) -> dict[str, set[str]]:
    """If a table has InterPro's ids, only those count. Otherwise any id in its second column does."""
    name, found = source_name(source), defaultdict[str, set[str]](set)
    with open_text(source) as text:
        head = list(islice(text, 20))
        if any(map(_ENTRY_START.match, head)):
            entries = entries_in(chain(head, text), name, Counter())
            return _checked({entry.accession: entry.domains for entry in entries if entry.domains}, name)
        others = defaultdict[str, set[str]](set)
        for number, (protein, *cells) in rows_in(chain(head, text), name):
            if _INTERPRO.fullmatch(protein):
                raise InputError(f"{name}, line {number}: the domain comes first. Put the protein first.")
            is_scan = len(cells) + 1 >= _SCAN_COLUMNS and cells[1].isdigit()
            if ids := _INTERPRO.findall(" ".join(cells[10:11] if is_scan else cells)):
                found[protein].update(map(str.upper, ids))
            elif not (is_scan or found):
                others[protein].update(map(str.upper, split_ids(cells[:1])))
    return _checked(dict(found or others), name)


def _checked(domains: dict[str, set[str]], name: str) -> dict[str, set[str]]:
    if not any(domains.values()):
        raise InputError(
            f"{name} has no domain. Give InterProScan's TSV with InterPro's ids, a UniProt flat file, "
            "or rows of a protein and a domain."
        )
    return domains
