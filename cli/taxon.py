"""`gose taxon`"""

from typing import Annotated

from typer import Argument

from gose.cli import options as shared
from gose.cli.console import count, note


def taxon(
    wanted: Annotated[str, Argument(metavar="TAXON", help=shared.TAXON_HELP)],
    taxon_data: shared.TaxonFolder = None,
    model: shared.Model = None,
) -> None:
    """List the GO classes that an organism or a clade cannot have."""
    from gose.formats.streams import write_text
    from gose.formats.writers.tables import class_table
    from gose.models.function.bundle import bundle_folder, read_info
    from gose.taxa.data import TaxonData

    found, info = TaxonData(taxon_data, note).find(wanted), read_info(bundle_folder(model))
    (positions,) = info.ontology.below(found.forbidden).nonzero()
    write_text(None, class_table(info, positions.tolist()))
    note(f"GO forbids {count(len(positions), 'term')} for {found}.")
