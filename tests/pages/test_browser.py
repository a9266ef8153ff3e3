import csv
import gzip
import subprocess
from xml.etree import ElementTree

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support import EXAMPLES, example, random_protein

HOSTILE = "=1+1<img/src=x/onerror=alert(1)>"
PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}


def submit(page, **fields):
    for label, value in fields.items():
        page.get_by_label(
            {"fasta": "Protein sequences", "taxon": "Organism", "name": "Job name"}[label]
        ).fill(value)
    page.get_by_role("button", name="Predict").click()


def shown(page):
    return page.locator(".terms .name:visible").all_inner_texts()


def assert_accessible(page):
    """With all that can be opened open, on a desktop and on a dark phone."""
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for size, scheme in ((PHONE["viewport"], "dark"), ({"width": 1280, "height": 720}, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        found = Axe().run(page).response["violations"]
        assert not [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]


def test_the_example_by_keyboard_with_threshold_evidence_graph_and_regions(new_page, site):
    page = new_page()
    assert_accessible(page)
    page.get_by_role("link", name="Use an example").press("Enter")
    expect(page.get_by_label("Protein sequences")).not_to_be_empty()
    page.get_by_label("Job name").press("Enter")
    page.locator("summary", has_text="oxygen binding").press("Enter")
    evidence = page.locator(".terms [open]")
    expect(evidence).to_contain_text("All 8 support it")
    expect(evidence).to_contain_text("near: 90% identical")
    assert evidence.get_by_role("link").get_attribute("href").endswith("/QuickGO/term/GO:0019825")

    job = page.url.partition("/proteins")[0].replace(site, "/api/v1")
    for threshold in (0.05, 0.4, 0.9):
        page.get_by_role("slider").fill(str(threshold))
        (protein,) = page.request.get(f"{job}/proteins?threshold={threshold}").json()["proteins"]
        assert sorted(shown(page)) == sorted(term["name"] for term in protein["terms"])
    page.get_by_role("slider").fill("0.5")
    page.get_by_text("Show these terms in the GO graph").first.click()
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save as SVG").first.click()
    drawn = {t.text[:10] for t in ElementTree.parse(saved.value.path()).iterfind(".//{*}g/{*}title")}
    (protein,) = page.request.get(f"{job}/proteins?threshold=0.5&ancestors=true").json()["proteins"]
    assert drawn == {term["go_id"] for term in protein["terms"] if term["aspect"] == "MF"}
    assert_accessible(page)

    page.get_by_role("button", name="Where in the sequence?").last.click()
    expect(page.locator(".track rect")).to_have_count(len(example("myoglobin")) // 4)
    assert_accessible(page)
    page.goto("/")
    page.get_by_role("link", name="Example: sperm whale myoglobin").click()
    page.get_by_text("Anyone with its link").click()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("link", name="Start a new job").click()
    expect(page.get_by_text("Your recent jobs")).to_be_hidden()
    assert page.request.get(job).status == 404


def test_an_upload_is_summarised_searched_and_downloaded_and_its_headers_stay_text(new_page):
    page, text = new_page(), f"{EXAMPLES.read_text()}>{HOSTILE} <b>x</b>\n{example('GST26')}\n>broken\nMK?\n"
    upload = {"name": "p.fa.gz", "mimeType": "application/gzip", "buffer": gzip.compress(text.encode())}
    page.get_by_label("choose a FASTA file").set_input_files(upload)
    submit(page, name=HOSTILE, taxon="Homo sapiens")
    expect(page.get_by_role("heading", name="of 5 proteins got a term")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect(page.locator(".notice")).to_contain_text("broken was skipped: '?' on line")
    assert_accessible(page)
    for protein, term, expected in (
        ("", "glutathione transferases", ["GST26", HOSTILE]),
        ("schistosoma", "go:0004364", ["GST26"]),
        ("%", "", []),
        ("", "GO:1234567", []),
    ):
        page.get_by_role("searchbox", name="Protein").fill(protein)
        page.get_by_role("searchbox", name="Function").fill(term)
        with page.expect_navigation():
            page.get_by_role("button", name="Search").click()
        assert page.locator("tbody th a").all_inner_texts() == expected
    with page.expect_download() as saved:
        page.get_by_role("button", name="Table for a spreadsheet").click()
    with saved.value.path().open() as table:
        assert {row["protein"] for row in csv.DictReader(table)} >= {"myoglobin", f"'{HOSTILE}"}
    page.get_by_role("link", name="Show all").click()
    page.get_by_role("link", name=HOSTILE).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    assert not page.locator("main img:not([loading]), main p > b").count()
    page.goto("/")
    expect(page.locator("#recent a")).to_have_text(HOSTILE)


def test_a_pasted_proteome_can_be_read_while_it_runs_and_cancelled(new_page):
    page = new_page()
    # Over the megabyte at which a form's field is usually cut off.
    text = "".join(f">p{i} {'x' * 2000}\n{random_protein(150, i)}\n" for i in range(600))
    page.get_by_label("Protein sequences").evaluate(
        "(box, text) => { box.hidden = true; box.value = text }", text
    )
    submit(page)
    expect(page.get_by_role("status")).to_contain_text("left.")
    expect(page.locator("tbody tr").first).not_to_contain_text("Waiting")
    page.get_by_role("button", name="Cancel the job").click()
    expect(page.get_by_role("alert")).to_contain_text("had been done")
    page.get_by_role("link", name="p0", exact=True).click()
    expect(page.get_by_role("heading", name="What it does")).to_be_visible()


def test_without_javascript_an_error_keeps_the_text_and_a_job_is_read(new_page):
    page = new_page(java_script_enabled=False, **PHONE)
    submit(page, fasta=(typed := ">mine </textarea>\nMKT?AY"), name="first try")
    expect(page.get_by_role("alert")).to_contain_text("mine: '?' on line 2 is not an amino acid")
    expect(page.get_by_label("Protein sequences")).to_have_value(typed)
    expect(page.get_by_label("Job name")).to_have_value("first try")
    submit(page, fasta=example("GST26").lower())
    expect(page.get_by_text("glutathione transferase activity", exact=True)).to_be_visible()
    before = shown(page)
    page.get_by_role("slider").press("Home")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("link", name="Reset")).to_be_visible()
    assert len(shown(page)) > len(before)


def test_the_about_page_is_accessible_and_its_commands_run(new_page, tmp_path):
    page = new_page()
    page.get_by_role("link", name="About").click()
    expect(page.get_by_role("row", name="test remote")).to_be_visible()
    assert_accessible(page)
    (tmp_path / "proteins.fasta").write_text(example("myoglobin"))
    subprocess.run(
        ["bash", "-ec", page.locator("pre").last.inner_text()], cwd=tmp_path, check=True, timeout=100
    )
    assert "oxygen binding" in (tmp_path / "terms.tsv").read_text()
