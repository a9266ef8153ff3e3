import io
import re
import shutil
import tarfile

import pytest

from gose.errors import DownloadError, InputError
from gose.formats.fasta import Record
from gose.taxa import data
from gose.taxa.data import TaxonData
from support import SMALL_TAXA

PHOSPHORYLATION, MEMBRANE, COMPLEX, CYTOPLASM = "GO:0016310", "GO:0016020", "GO:0032991", "GO:0005737"
FORBIDDEN = {
    562: {PHOSPHORYLATION, MEMBRANE},
    2157: {PHOSPHORYLATION, MEMBRANE, COMPLEX},
    9606: {MEMBRANE},
    38942: {COMPLEX, CYTOPLASM},
    3055: {COMPLEX, CYTOPLASM, MEMBRANE},
    33090: {COMPLEX, CYTOPLASM},  # Some plants flower.
    2759: set(),
    1: set(),
}
CONSTRAINTS = f"""format-version: 1.2

[Term]
id: {PHOSPHORYLATION}
relationship: RO:0002162 NCBITaxon:2759 ! in taxon Eukaryota

[Term]
id: {MEMBRANE}
relationship: only_in_taxon NCBITaxon:3398

[Term]
id: {COMPLEX}
relationship: RO:0002160 NCBITaxon_Union:0000099

[Term]
id: {CYTOPLASM}
property_value: RO:0002161 NCBITaxon:33090
property_value: RO:0002175 NCBITaxon:9606 ! present in taxon, which forbids nothing
"""
GROUPINGS = "[Term]\nid: NCBITaxon_Union:0000099\nunion_of: NCBITaxon:2\nunion_of: NCBITaxon:33208\n"


def taxdump():
    taxa = [line.split("\t") for line in (SMALL_TAXA / "lineages.tsv").read_text().splitlines()[1:]]
    tables = {
        "nodes.dmp": [(taxon, parent, rank, "", "0") for taxon, parent, rank, _ in taxa],
        "names.dmp": [(taxon, name, "", "scientific name") for taxon, _, _, name in taxa]
        + [("38942", "English oak", "", "common name"), ("9606", "Linnaeus, 1758", "", "authority")],
        "merged.dmp": [("999", "562")],
    }
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, rows in tables.items():
            content = "".join("\t|\t".join(row) + "\t|\n" for row in rows).encode()
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@pytest.fixture
def sources(mirror, monkeypatch, tmp_path):
    """No folder is named, and the public files are on loopback."""
    monkeypatch.delenv("GOSE_TAXON_DATA")
    monkeypatch.setenv("GOSE_HOME", str(tmp_path))
    monkeypatch.setattr(data, "URLS", {name: f"{mirror.url}/{name}" for name in data.URLS})
    mirror.files = {
        data.CONSTRAINTS: CONSTRAINTS.encode(),
        data.GROUPINGS: GROUPINGS.encode(),
        data.TAXDUMP: taxdump(),
    }
    return mirror


def test_the_tables_and_the_downloaded_files_forbid_the_same(sources, tmp_path):
    for taxa in (TaxonData(SMALL_TAXA), TaxonData()):
        assert {taxon: taxa.find(taxon).forbidden for taxon in FORBIDDEN} == FORBIDDEN
    sources.files.clear()
    for taxa in (TaxonData(), TaxonData(tmp_path / "taxa")):
        assert str(taxa.find("english OAK")) == "Quercus robur (38942)"
        assert taxa.find(999).lineage == (1, 2, 562)


@pytest.mark.parametrize(
    ("text", "taxon"),
    [(" 562", 562), ("NCBITaxon:562", 562), ("txid562", 562), ("escherichia_COLI", 562), ("Plant", 33090)],
)
def test_a_taxon_is_found_as_people_write_it(text, taxon):
    assert TaxonData().find(text).id == taxon


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("77", "not in"),
        ("", "not in"),
        ("9" * 30, "not in"),
        ("Morus", r"3497 \(in Magnol.*37577 \(in Metazoa"),
    ],
)
def test_an_unknown_or_ambiguous_taxon_is_an_error(text, message):
    with pytest.raises(InputError, match=message):
        TaxonData().find(text)


def test_a_header_gives_the_taxon_unless_one_is_named_and_a_bad_one_is_reported():
    taxa = TaxonData()

    def assigned(description, named=None):
        record = taxa.assign(Record("p", description, "MKT"), named)
        return record.taxon and record.taxon.id, "".join(record.warnings).partition("because ")[2]

    assert assigned("OS=Homo sapiens OX=9606 GN=A") == (9606, "")
    assert assigned("OX=9606", taxa.find(562)) == (562, "")
    assert assigned("SOX=9606") == (None, "")
    assert assigned("OX=77") == (77, "the taxon data lacks that id")
    assert assigned("OX=human") == (None, "it is not an NCBI id")


def test_a_failed_download_is_an_error_for_a_named_taxon_and_a_warning_for_a_header(sources):
    whole, sources.files[data.TAXDUMP] = sources.files[data.TAXDUMP], b"<html>Please log in</html>"
    taxa = TaxonData()
    with pytest.raises(DownloadError, match="--taxon-data"):
        taxa.find(562)
    sources.files[data.TAXDUMP] = whole
    assert "could not be downloaded" in taxa.assign(Record("p", "OX=562", "MKT")).warnings[0]
    assert TaxonData().find(562).forbidden == FORBIDDEN[562]


@pytest.mark.parametrize("missing", [file.name for file in SMALL_TAXA.iterdir()])
def test_a_folder_that_lacks_a_part_is_refused(tmp_path, missing):
    shutil.copytree(SMALL_TAXA, tmp_path / "taxa", ignore=shutil.ignore_patterns(missing))
    with pytest.raises(InputError, match=r"lacks|has no|does not define"):
        TaxonData(tmp_path / "taxa").find(562)


@pytest.mark.parametrize("name", [file.name for file in SMALL_TAXA.iterdir()])
def test_a_damaged_row_is_refused(tmp_path, name):
    shutil.copytree(SMALL_TAXA, folder := tmp_path / "taxa")
    (folder / name).write_text(re.sub(r"(?<=[\t:])(33208|33090|3398)\b", "#N/A", (folder / name).read_text()))
    with pytest.raises(InputError, match=rf"{name}, line \d"):
        TaxonData(folder).find(562)


def test_a_constraint_passes_down_is_a_and_part_of_in_any_aspect_but_not_regulates(small_go):
    below = {small_go.classes[position].id for position in small_go.below([PHOSPHORYLATION]).nonzero()[0]}
    assert below == {PHOSPHORYLATION, "GO:0016301", "GO:0004396"}
