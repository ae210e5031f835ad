import os
import tempfile

import pytest

from bayesdeck.kernel.cache import cache_root


@pytest.fixture
def spare(tmp_path, monkeypatch):
    """Not even root can make a folder under a file."""
    (tmp_path / "file").touch()
    monkeypatch.setenv("BAYESDECK_CACHE", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"bayesdeck-cache-{os.getuid()}"


def test_a_cache_that_cannot_be_written_gives_way_to_a_private_temporary_one(spare):
    assert cache_root() == spare
    assert spare.stat().st_mode & 0o777 == 0o700


def test_a_temporary_cache_that_others_can_write_is_not_used(spare):
    spare.mkdir()
    spare.chmod(0o777)
    assert cache_root() != spare
    assert cache_root().stat().st_mode & 0o777 == 0o700
