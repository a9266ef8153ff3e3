"""Chromium against `gose serve`, with the real model and a pack."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.stack import Api
from support import require

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def site(pack, tmp_path_factory):
    with Api("--reference", pack, home=tmp_path_factory.mktemp("site"), chunk_seconds=1) as api:
        yield api.ready().url


@pytest.fixture(scope="module")
def browser():
    require(chromium := shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def new_page(browser, site, stack):
    """A visitor's page. The test fails if it breaks the content policy, throws, or calls another host."""
    faults = []

    def make(**options):
        page = stack.enter_context(browser.new_context(base_url=site, **options)).new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(site) or faults.append(request.url))
        page.goto("/")
        return page

    yield make
    assert not faults
