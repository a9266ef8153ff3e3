"""`gose predict` as a user runs it, with the bundle that ships."""

import gzip
import io
import json
import re
import shutil
import subprocess

import pytest
from cafaeval.evaluation import cafa_eval

from gose.cli.outputs import plan_run
from gose.errors import InputError
from gose.formats.writers import FORMATS, Options
from gose.models.function.bundle import DEFAULT_BUNDLE
from support import (
    EXAMPLES,
    GOSE,
    SMALL_GO,
    SMALL_TAXA,
    gose,
    has_cached_features,
    kill_when,
    random_protein,
    write_fasta,
)

GFF = "".join(
    f"c\tx\t{kind}\t1\t9\t.\t+\t.\t{tags}\n"
    for kind, tags in [
        ("gene", "ID=lytic"),
        ("mRNA", "ID=TEM-1;Parent=lytic"),
        ("mRNA", "ID=endolysin;Parent=lytic"),
    ]
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One run that writes every format."""
    folder = tmp_path_factory.mktemp("run")
    (folder / "in.fa").write_text(
        f"My proteins\n{EXAMPLES.read_text()}>empty\n>odd\n{random_protein(30, 0)}J\n"
    )
    (folder / "in.gff").write_text(GFF)
    also = [f"--also={name}={name}" for name in [*FORMATS, "deepgo2"]]
    done = gose("predict", "in.fa", *also, "--gff", "in.gff", "--taxon", 1, "--cache", "cache", cwd=folder)
    return folder, done


def test_the_command_and_python_write_the_same(run, predictor):
    folder, done = run
    predictions = list(predictor.predict_fasta(folder / "in.fa"))
    assert done.stdout == "".join(FORMATS["tsv"].write(predictions, Options(predictor.model)))
    assert (folder / "tsv").read_text() == done.stdout
    assert all((folder / name).stat().st_size for name in FORMATS)
    assert (
        gzip.decompress((folder / "deepgo2_preds_mf.tsv.gz").read_bytes())
        == (folder / "deepgo2-mf").read_bytes()
    )


def test_the_summary_accounts_for_every_record(run, predictor):
    notes = run[1].stderr
    assert "Skipped empty: it has no sequence." in notes
    assert "J read as X (odd)" in notes
    assert "'My proteins'" in notes
    assert "Not found in in.gff: 4 ids" in notes
    assert "6 records in" in notes
    assert "5 with terms" in notes
    assert "takes it for a random sequence, so its scores were lowered (odd)" in notes
    assert "0 with none above the threshold, 1 skipped" in notes
    assert f"{predictor.model.id}, no reference pack, GO release {predictor.model.card.go_release}" in notes


def test_a_taxon_removes_the_forbidden_terms_with_their_descendants_and_says_how_many(run, predictor):
    def reported(*more):
        done = gose("predict", "in.fa", "--cache", "cache", "--ancestors", "--taxon", *more, cwd=run[0])
        return {tuple(line.split("\t")[:2]) for line in done.stdout.splitlines()}, done.stderr

    shutil.copytree(SMALL_TAXA, lenient := run[0] / "lenient")
    (lenient / "never_in_taxon.tsv").write_text("GO:0005737\tNCBITaxon:2\n")
    (every, _), (allowed, notes) = reported("quercus robur", "--taxon-data", lenient), reported("38942")
    go = predictor.model.ontology
    assert allowed < every and {"GO:0005737", "GO:0005829"} <= {go_id for _, go_id in every - allowed}
    assert all(go.below(["GO:0005737"])[go.index[go_id]] for _, go_id in every - allowed)
    assert int(re.search(r"Removed (\d+) terms.* Quercus robur", notes)[1]) >= len(every - allowed)


def test_cafaeval_reads_the_cafa_file(run, tmp_path):
    (folder := tmp_path / "predictions").mkdir()
    shutil.copy(run[0] / "cafa", folder)
    (truth := tmp_path / "truth").write_text("GST26\tGO:0016740\n")
    table, _ = cafa_eval(SMALL_GO, folder, truth, no_orphans=True, n_cpu=1)
    assert table["f"].max() == 1


def test_genes_from_standard_input_with_a_cache(run, tmp_path):
    folder, _ = run
    output = tmp_path / "genes.jsonl.gz"
    with (folder / "in.fa").open() as fasta:
        done = gose(
            "predict", "-", "-o", output, "--genes", "in.gff", "--cache", "cache", stdin=fasta, cwd=folder
        )
    assert "Reusing 5 sequences" in done.stderr
    genes = {
        g["protein"]: g["isoforms"] for g in map(json.loads, io.BytesIO(gzip.decompress(output.read_bytes())))
    }
    assert (genes["lytic"], genes["GST26"]) == (["TEM-1", "endolysin"], ["GST26"])


def test_deepgo2s_files_go_beside_the_input(run):
    gose("predict", "in.fa", "--format", "deepgo2", "--cache", "cache", cwd=run[0])
    written = gzip.decompress((run[0] / "in_preds_cc.tsv.gz").read_bytes())
    assert written == (run[0] / "deepgo2-cc").read_bytes()


def test_a_killed_run_leaves_no_output_and_goes_on(predictor, tmp_path):
    fasta = write_fasta(tmp_path / "in.fa", {f"p{i}": random_protein(60, i) for i in range(70)})
    command = ["predict", fasta, "-o", output := tmp_path / "out.tsv", "--device", "cpu"]
    kill_when(lambda: has_cached_features(tmp_path / "out.tsv.resume"), *command)
    assert not output.exists()
    assert "Resuming with" in gose(*command).stderr
    assert output.read_text() == "".join(
        FORMATS["tsv"].write(predictor.predict_fasta(fasta), Options(predictor.model))
    )
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in.fa", "out.tsv"]


def test_a_reader_that_stops_early_is_no_error(run):
    command = [GOSE, "predict", "in.fa", "--cache", "cache", "--format", "cafa", "--threshold", "0"]
    with subprocess.Popen(
        command, cwd=run[0], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        process.stdout.close()
        assert process.stderr.read().splitlines() == ["Reusing 5 sequences from cache."]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.fa"], "absent.fa: No such file"),
        ([EXAMPLES, "--format", "gaf"], "Add --taxon"),
        ([EXAMPLES, "--format", "gff3"], "--gff"),
        ([EXAMPLES, "--genetic-code", 7], "no genetic code 7"),
        ([EXAMPLES, "--threshold", "nan"], "between 0 and 1"),
        ([EXAMPLES, "--taxon", "unicorn"], "not in the taxon data"),
        ([EXAMPLES, "--reference", "."], "not a reference pack"),
        ([EXAMPLES, "--model", "."], "not a model bundle"),
    ],
)
def test_mistakes_are_explained_and_leave_nothing_behind(arguments, message, tmp_path):
    assert message in gose("predict", *arguments, "-o", "out", ok=False, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_outputs_that_would_fail_or_destroy_an_input_are_refused_first(tmp_path):
    (fasta := tmp_path / "in.fa").touch()
    (link := tmp_path / "link").symlink_to(fasta)
    for path, name, also, message in [
        (link, None, [], "already an input"),
        (tmp_path / "a", None, [f"gmt={tmp_path}/a"], "already an input or an output"),
        (tmp_path / "absent" / "a", None, [], "does not exist"),
        (tmp_path, None, [], "is a folder"),
        (None, "xlsx", [], "not a format"),
        (None, None, ["gmt"], "FORMAT=FILE"),
    ]:
        with pytest.raises(InputError, match=message):
            plan_run(str(fasta), path, name, also, None)
    with pytest.raises(InputError, match="three files"):
        plan_run("-", None, "deepgo2", [], None)


def test_check_passes_and_can_fail(tmp_path):
    assert gose("check").stdout.startswith("OK")
    shutil.copytree(DEFAULT_BUNDLE, copy := tmp_path / "copy")
    card = json.loads((copy / "card.json").read_text())
    card["features"]["layers"][0] -= 1
    (copy / "card.json").write_text(json.dumps(card))
    assert "is the limit" in gose("check", "--model", copy, ok=False).stderr
