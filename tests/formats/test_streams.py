import gzip

import pytest

from gose.formats.streams import write_text


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def failing():
        yield "half"
        raise RuntimeError

    (path := tmp_path / "out.tsv").write_text("old")
    with pytest.raises(RuntimeError):
        write_text(path, failing())
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_a_link_and_the_permissions_of_its_file_survive(tmp_path):
    (target := tmp_path / "private").touch(mode=0o600)
    (link := tmp_path / "link.gz").symlink_to(target)
    write_text(link, ["é\n"])
    assert link.is_symlink()
    assert (gzip.decompress(target.read_bytes()).decode(), target.stat().st_mode & 0o777) == ("é\n", 0o600)
