"""Update and uninstall, from a real install.sh in a scratch home."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pexpect
import pytest

from shellguard import places
from shellguard.agents import connect
from shellguard.errors import ShellguardError
from shellguard.upkeep import rc, source
from shellguard.upkeep.source import Source
from tests.support.command_line import shellguard
from tests.support.world import configure, git, put

ROOT = Path(__file__).parents[2]
BASHRC = "PS1='ready> '  # no line end"


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change")


def release(folder, version):
    path = folder / "shellguard/__init__.py"
    path.write_text(f'{path.read_text()}__version__ = "{version}"\n')
    commit(folder)


@pytest.fixture
def upstream(home):
    folder = home / "upstream"
    for name in ("shellguard", "hooks"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "install.sh", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git(folder, "init", "-q")
    commit(folder)
    return folder


@pytest.mark.timeout(900)
def test_install_update_and_uninstall_with_a_shell_open(home, upstream):
    def installed(*arguments, **options):
        return shellguard(*arguments, program=home / ".local/bin/shellguard", **options)

    def typed(line):
        shell.sendline(f"{line}; echo end$?")
        shell.expect(r"end\d+")

    def is_guarded():
        shell.sendline("touch marker")
        typed("true")
        return not (home / "marker").exists()

    put(home / ".bashrc", BASHRC)
    settings = configure(home, "approvals: {deny: touch marker}")
    git(home, "clone", "-q", "upstream", "my clone")
    subprocess.run([home / "my clone/install.sh"], check=True, capture_output=True)
    assert "up to date" in installed("update").stdout
    with pexpect.spawn("bash", encoding="utf-8", timeout=90) as shell:
        assert is_guarded()

        release(upstream, "9.0")
        assert json.loads(installed("update", "--check", "--json").stdout)["available"]
        assert "fast-forward" in installed("update", "--plan").stdout
        assert "9.0" not in installed("--version").stdout + (home / "my clone/shellguard/__init__.py").read_text()
        receipt = json.loads(installed("update", "--backup", "--json").stdout)
        assert (receipt["ok"], receipt["to"], Path(receipt["backup"]).exists()) == (True, "9.0", True)
        assert "9.0 is up to date" in installed("update", "--check").stdout
        assert is_guarded()

        environments = set(places.install_dir().iterdir())
        put(upstream / "shellguard/guard.py", "raise RuntimeError('a bad release')")
        release(upstream, "9.1")
        assert "9.0 stays in use" in installed("update", "--from", f"git+{upstream.as_uri()}", status=1).stderr
        assert "a bad release" in json.loads((places.state_dir() / "updates/latest.json").read_text())["error"]
        assert set(places.install_dir().iterdir()) == environments
        assert is_guarded()

        assert ".bashrc" in installed("uninstall", "--full", "--dry-run").stdout
        assert "--yes" in installed("uninstall", status=1).stderr
        assert rc.files()
        installed("uninstall", "--yes")
        assert (home / ".bashrc").read_text() == BASHRC and not (home / ".zshrc").exists()
        assert not places.install_dir().exists() and not os.listdir(home / ".local/bin") and settings.exists()
        assert not is_guarded()


def test_hooks_only_and_then_everything(home):
    put(home / ".bashrc", BASHRC)
    rc.add("bash")
    agent = put(home / ".claude/settings.json", '{"theme": "dark"}\n')
    connect.connect("claude")
    assert "shellguard" in agent.read_text()
    kept = [configure(home, ""), put(places.state_dir() / "logs/a.jsonl"), put(places.install_dir() / "venv-1/a")]
    shellguard("uninstall", "--hooks", "--yes")
    assert (home / ".bashrc").read_text() == BASHRC and all(path.exists() for path in kept)
    assert agent.read_text() == '{"theme": "dark"}\n'
    shellguard("uninstall", "--full", "--yes")
    assert not any(folder.exists() for folder in (places.config_dir(), places.state_dir(), places.install_dir()))


def test_other_files_in_shellguard_home_stay(home, monkeypatch):
    monkeypatch.setenv("SHELLGUARD_HOME", str(home / "mixed"))
    mine = {put(home / "mixed" / name) for name in ("thesis.md", "logs/app.log", "checkpoints/model.pt", "run/a.sh")}
    for name in ("config.yaml", "logs/decisions.jsonl"):
        put(home / "mixed" / name)
    shellguard("uninstall", "--full", "--yes")
    assert {path for path in (home / "mixed").rglob("*") if path.is_file()} == mine
    monkeypatch.setenv("SHELLGUARD_HOME", str(home))
    assert "by hand" in shellguard("uninstall", "--full", "--yes", status=1).stderr


@pytest.mark.parametrize("name", ["shellguard", "shellguard==1.0", "gone.whl", "https://index.invalid/shellguard.whl"])
def test_an_index_is_never_a_source(name):
    with pytest.raises(ShellguardError, match="not a checkout"):
        Source.named(name)


def test_a_git_url_is_compared_by_commit(upstream, monkeypatch):
    git(upstream, "tag", "-am", "First", "v1")
    first = git(upstream, "rev-parse", "HEAD").strip()
    monkeypatch.setattr(source, "pip_record", lambda: {"vcs_info": {"commit_id": first}})
    sources = [Source.named(f"git+{upstream.as_uri()}{at}") for at in ("", "@main", "@v1", f"@{first}")]
    assert [each.differs() for each in sources] == [False] * 4
    release(upstream, "9.0")
    assert [each.differs() for each in sources] == [True, True, False, False]


def test_a_wheel_is_compared_by_content(home, monkeypatch):
    monkeypatch.setattr(source, "_PACKAGE", put(home / "installed/cli/a.py", "old").parents[1])
    for content in ("old", "new"):
        with zipfile.ZipFile(home / "a.whl", "w") as wheel:
            wheel.writestr("shellguard/cli/a.py", content)
        assert Source.named("a.whl").differs() == (content == "new")
