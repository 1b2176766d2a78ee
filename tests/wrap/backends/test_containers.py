"""Real Podman and Apptainer, with an image made of the local static busybox."""

import os
import shutil
import subprocess
import tempfile

import pytest

from tests.support.console import undo, wrap
from tests.support.world import configure, put

LIMITS = ["--ulimit=nofile=1024:1024", "--ulimit=nproc=4096:4096"]  # Podman's own are above what a nested one may set


def need(*argv):
    if not shutil.which(argv[0]):
        pytest.skip(f"needs {argv[0]}")
    done = subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        pytest.skip(f"{argv[0]} does not work here: {done.stderr[-300:]}")


@pytest.fixture
def image(tmp_path):
    need("busybox", "true")
    root = tmp_path / "image"
    for folder in ("bin", "etc", "tmp", "var/tmp", "proc", "dev", "sys"):
        (root / folder).mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), root / "bin")
    for name in ("sh", "cat", "rm", "env", "ls", "grep", "true"):
        (root / "bin" / name).symlink_to("busybox")
    return root


@pytest.fixture(params=["podman", "apptainer"])
def engine(request, image, world, home, tmp_path, monkeypatch):
    if request.param == "apptainer":
        need("apptainer", "exec", "--containall", "--no-privs", image, "true")
        configure(home, f"terminal:\n  backend: singularity\n  singularity:\n    image: {image}\n")
        yield
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as run:  # Podman wants a short path
        storage = f'[storage]\ndriver = "vfs"\ngraphroot = "{tmp_path}/graph"\nrunroot = "{run}/run"\n'
        settings = f'[engine]\nruntime = "runc"\ntmp_dir = "{run}/tmp"\nevents_logger = "none"\nlock_type = "file"\n'
        monkeypatch.setenv("CONTAINERS_STORAGE_CONF", str(put(tmp_path / "storage.conf", storage)))
        monkeypatch.setenv("CONTAINERS_CONF", str(put(tmp_path / "containers.conf", settings)))
        need("podman", "import", shutil.make_archive(image, "tar", image), "localhost/test")
        need("podman", "run", "--rm", "--network=none", *LIMITS, "localhost/test", "/bin/true")
        configure(home, f"terminal:\n  backend: podman\n  docker:\n    image: localhost/test\n    options: {LIMITS}\n")
        yield


def test_it_is_hardened_and_sees_only_the_project(engine, home, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "placeholder")
    monkeypatch.setenv("OPENAI_API_KEY", "a $(key), as it is")
    line = f"env; cat /proc/self/status README.md {home}/Documents/thesis.md; cat /proc/net/dev; exit 9"
    done = wrap("--no-network", "sh", "-c", line)
    assert done.returncode == 9 and "only the project is mounted, no network" in done.stderr, done.stderr
    assert "placeholder" not in done.stdout and "OPENAI_API_KEY=a $(key), as it is\n" in done.stdout
    assert "CapEff:\t0000000000000000" in done.stdout and "NoNewPrivs:\t1" in done.stdout
    assert "# README.md" in done.stdout and "eth0" not in done.stdout


def test_nothing_is_asked_and_undo_covers_the_project(engine, console):
    term = console("shellguard", "wrap", "--no-network", "sh", "-c", "test -t 1 && rm -rf notes data .env .git")
    assert term.status() == 0 and not os.path.exists("notes") and "shellguard undo" in term.text
    undo()
    assert all(map(os.path.exists, ("notes/ideas.md", "data/results.csv", ".env", ".git/HEAD")))
