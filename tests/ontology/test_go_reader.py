import gzip

import pytest

from gose.errors import InputError
from gose.ontology.go_reader import read_go
from gose.ontology.normalize import normalize
from support import SMALL_GO, needs_real_data, stream


def ancestors(go, go_id):
    return {go.classes[i].id for i in go.hierarchy.ancestors[[go.index[go_id]]].indices} - {go_id}


def test_alternative_and_replaced_ids_lead_to_live_classes(small_go):
    assert small_go.release == "2000-01-01"
    assert small_go.find("GO:9000001") == small_go.index["GO:0016301"]
    assert small_go.find("GO:9000002") == small_go.index["GO:0005488"]  # Through a second obsolete class.
    assert small_go.find("GO:9000004") is None
    assert small_go.obsolete == {"GO:9000002", "GO:9000003", "GO:9000004"}


def test_annotations_rise_by_is_a_and_part_of_within_an_aspect(small_go):
    assert ancestors(small_go, "GO:0005829") == {"GO:0005737", "GO:0005575"}
    assert ancestors(small_go, "GO:0016301") == {"GO:0016740", "GO:0003824", "GO:0003674"}
    assert ancestors(small_go, "GO:0042325") == {"GO:0065007", "GO:0008150"}


def test_an_ec_number_is_one_that_all_members_have(small_go):
    numbers = {c.name: c.ec_number for c in small_go.classes if c.ec_number}
    assert numbers == {
        "transferase activity": "2.-.-.-",
        "kinase activity": "2.7.-.-",
        "hexokinase activity": "2.7.1.1",
    }


def test_definitions_reach_the_normal_forms(small_go):
    forms = normalize(small_go.axioms())
    fresh = "(regulates some GO:0016310)"
    assert forms.intersection == {
        ("GO:0065007", fresh, "GO:0042325"),
        ("GO:0003824", "GO:0005488", "owl:Nothing"),
    }
    assert forms.some_left == {("regulates", "GO:0016310", fresh)}
    assert ("GO:0042325", "regulates", "GO:0016310") in forms.some_right


def test_a_subset_drops_a_definition_whole(small_go):
    subset = small_go.subset([small_go.index["GO:0042325"], small_go.index["GO:0065007"]])
    assert (subset.classes[0].is_a, subset.classes[0].genus) == (("GO:0065007",), ())


def test_gzip_and_windows_line_ends_change_nothing(small_go):
    content = b"\xef\xbb\xbf" + SMALL_GO.read_bytes().replace(b"\n", b"\r\n")
    assert read_go(stream(gzip.compress(content))).classes == small_go.classes


@pytest.mark.parametrize(
    ("content", "message"),
    [("[Term]\nid: GO:1\nnonsense\n", "nor valid OBO, at line 3"), ("", "no live class")],
)
def test_other_files_are_refused(content, message):
    with pytest.raises(InputError, match=message):
        read_go(stream(content))


def test_a_cycle_is_named():
    text = SMALL_GO.read_text().replace("name: binding\n", "name: binding\nis_a: GO:0048027\n")
    with pytest.raises(InputError, match=r"cycle: .*GO:0048027"):
        _ = read_go(stream(text)).hierarchy


@needs_real_data
def test_real_go_has_its_stated_size(real_go):
    assert len(real_go) == 38_263
    assert sum(bool(c.genus or c.differentia) for c in real_go.classes) == 8_808
    assert real_go.classes[real_go.index["GO:0004177"]].ec_number == "3.4.11.-"
