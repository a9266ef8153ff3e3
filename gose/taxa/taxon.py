"""A protein's organism, as plain data."""

import re
from dataclasses import dataclass

_STATED = re.compile(r"(?<!\S)OX=(\S*)", re.IGNORECASE)
_ID = re.compile(r"(?:(?:NCBITaxon|NCBI_TaxID|taxon|taxid|txid|OX)[:_= ]*)?([1-9][0-9]{0,11})", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Taxon:
    id: int
    name: str  # Empty if only the id is known.
    lineage: tuple[int, ...]  # From the root down to the taxon itself.
    forbidden: frozenset[str]  # The GO ids whose own constraints it breaks. Their descendants follow.

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.name else str(self.id)


def stated_taxon(description: str) -> str | None:
    """What follows `OX=` in a header, as UniProt writes it.

    >>> stated_taxon("Myoglobin OS=Physeter macrocephalus OX=9755 GN=MB")
    '9755'
    """
    match = _STATED.search(description)
    return match[1].strip(",;|") if match else None


def bare_taxon(text: str | None) -> Taxon | None:
    """A taxon of which only the id is known, or None if the text is no id.

    >>> bare_taxon("NCBITaxon:9606").id
    9606
    """
    match = _ID.fullmatch(text or "")
    return Taxon(int(match[1]), "", (int(match[1]),), frozenset()) if match else None
