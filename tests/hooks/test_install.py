"""install.sh, into the scratch home. It needs a package index, or a cache of one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from shellguard import places
from shellguard.upkeep import rc
from tests.support.shells import Terminal, write_rc

CHECKOUT = Path(__file__).resolve().parents[2]
# Found before the tests move HOME.
PIP_CONFIG = [Path.home() / name for name in (".config/pip/pip.conf", ".pip/pip.conf")]


def install(*arguments, **env):
    environ = {**os.environ, "PYTHON": sys.executable, **env}
    if config := next(filter(Path.exists, PIP_CONFIG), None):
        environ.setdefault("PIP_CONFIG_FILE", str(config))
    return subprocess.run([CHECKOUT / "install.sh", *arguments], env=environ, capture_output=True, text=True)


@pytest.mark.timeout(900)
def test_a_new_shell_is_guarded_and_a_failed_update_changes_nothing(home):
    source = home / "a checkout"
    for name in ("shellguard", "hooks"):
        shutil.copytree(CHECKOUT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, source)
    for name in rc.SHELLS:
        write_rc(name, hooked=False)
    done = install(source)
    assert done.returncode == 0, done.stderr
    assert (places.install_dir() / "source").read_text() == f"{source}\n"

    (source / "pyproject.toml").write_text("broken")
    assert "nothing was changed" in install(source).stderr
    assert len(list(places.install_dir().glob("venv-*"))) == 1
    shutil.rmtree(source)

    for name in rc.SHELLS:
        with Terminal(name, env={"PATH": os.defpath}) as shell:
            assert "blocked" in shell.run("touch refused")
            assert shell.run("env shellguard --version").startswith("shellguard ")
            assert shell.run("shellguard wrap --no-gate --unattended -- zsh -c 'touch ref$1' - used")
            assert shell.status == 126


@pytest.mark.parametrize(
    ("arguments", "env", "words"),
    [
        ((), {"PYTHON": "false"}, "no Python 3.11"),
        (("nowhere",), {}, "not a shellguard checkout"),
        (("-x",), {}, "usage"),
    ],
)
def test_what_cannot_work_is_said_and_changes_nothing(home, arguments, env, words):
    done = install(*arguments, **env)
    assert done.returncode
    assert words in done.stderr
    assert not (home / ".bashrc").exists()
    assert not places.install_dir().exists()
