"""Check that a user's other files speak of the same proteins as their FASTA file."""

from collections.abc import Callable, Sequence

from gose.errors import InputError
from gose.formats.genes import GeneMap


def gene_names(proteins: Sequence[str], genes: GeneMap | None) -> list[str]:
    """The names that an output will have, each once."""
    return list(dict.fromkeys(gene for protein in proteins for gene in (genes or {}).get(protein, [protein])))


def unmatched(names: Sequence[str], matches: Callable[[str], bool], file: str) -> list[str]:
    """The names that a file lacks. To lack them all is an error."""
    missing = [name for name in names if not matches(name)]
    if len(missing) == len(names):
        raise InputError(f"{file} has no feature for any of the ids, which look like {names[0]!r}.")
    return missing
