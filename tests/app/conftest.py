import pytest
from app_driver import COIN


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An empty working folder, and a terminal with 256 colours and braille."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setattr("locale.getencoding", lambda: "utf-8")
    for name in ("NO_COLOR", "COLORFGBG", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def coin(folder):
    (folder / "coin.toml").write_text(COIN)
    return folder / "coin.toml"
