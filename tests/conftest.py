from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of reference material beside the checkout, where there is one."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no ../shared folder")
    return folder


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    """No test reads the user's configuration or adds to their kept runs."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("BAYESDECK_STATE", str(home / "state"))
    monkeypatch.setenv("BAYESDECK_CONFIG", str(home / "config.toml"))
