import pytest

from shellguard.upkeep import rc
from tests.support.shells import stop_residents


@pytest.fixture(autouse=True)
def installed(home, monkeypatch):
    """Both shells are hooked as install.sh hooks them, and bash is the user's."""
    monkeypatch.setenv("SHELL", "/bin/bash")
    for shell in rc.SHELLS:
        rc.add(shell)
    (home / ".profile").write_text(". ~/.bashrc\n")
    yield
    stop_residents()


@pytest.fixture
def scratch(tmp_path):
    (folder := tmp_path.resolve() / "scratch").mkdir()
    return folder
