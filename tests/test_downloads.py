import random

import pytest

from gose.downloads import download
from gose.errors import DownloadError

CONTENT = random.Random(0).randbytes(50_000)


def test_a_connection_that_keeps_breaking_costs_next_to_no_extra_bytes(mirror, tmp_path):
    mirror.files["f"], mirror.cuts = CONTENT, [5000] * 8
    assert download(f"{mirror.url}/f", tmp_path / "f").read_bytes() == CONTENT
    assert mirror.sent == len(CONTENT) + 8
    assert [file.name for file in tmp_path.iterdir()] == ["f"]


@pytest.mark.parametrize("later", [CONTENT, CONTENT[::-1][:30_000]], ids=["same", "changed"])
def test_a_later_run_goes_on_unless_the_file_has_changed(mirror, tmp_path, later):
    mirror.files["f"], mirror.cuts = CONTENT, [20_000] + [1] * 4
    with pytest.raises(DownloadError, match="Cannot download"):
        download(f"{mirror.url}/f", tmp_path / "f")
    assert not (tmp_path / "f").exists()
    mirror.files["f"], mirror.sent = later, 0
    assert download(f"{mirror.url}/f", tmp_path / "f").read_bytes() == later
    assert mirror.sent == 30_000 + (later == CONTENT)


def test_an_error_page_is_not_kept(mirror, tmp_path):
    with pytest.raises(DownloadError, match="404"):
        download(f"{mirror.url}/absent", tmp_path / "f")
    assert not list(tmp_path.iterdir())
