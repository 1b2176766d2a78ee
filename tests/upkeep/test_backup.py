import io
import shutil
import stat
import subprocess
import tarfile
import threading

import pytest

from shellguard import config, log, places
from shellguard.checkpoints import history
from shellguard.checkpoints.store import open_store
from shellguard.config import secrets
from shellguard.config.schema import Checkpoints
from shellguard.errors import ShellguardError
from shellguard.upkeep import backup
from shellguard.upkeep.restore import restore
from tests.support.command_line import shellguard
from tests.support.world import configure, put


def delete(path):
    put(path, f"only copy of {path.name}")
    draft = open_store(Checkpoints()).begin(label="rm", cwd=str(path.parent), project=str(path.parent), session="s")
    draft.save([str(path)])
    path.unlink()
    draft.seal()


def fsck():
    subprocess.run(["git", "-C", places.state_dir() / "checkpoints", "fsck", "--full"], check=True, capture_output=True)


@pytest.mark.parametrize("one_folder", [False, True])
def test_a_backup_moves_everything_to_a_machine_in_use(home, project, monkeypatch, one_folder):
    if one_folder:
        monkeypatch.setenv("SHELLGUARD_HOME", str(home / "guard"))
    put(places.config_file(None), "approvals: {timeout: 1}  # old")
    put(places.config_file("work"), "")
    secrets.put("A", "old")
    log.record("decisions", "info", n=1)
    delete(project / "first")
    archive = home / shellguard("backup").stdout.strip()
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    for folder in {places.config_dir(), places.state_dir()}:
        shutil.rmtree(folder)

    put(places.config_file(None), "approvals: {timeout: 2}")
    log.record("decisions", "info", n=2)
    delete(project / "second")
    assert "Would add 1 checkpoint and 1 log line" in shellguard("restore", archive, "--dry-run").stdout
    assert config.load().approvals.timeout == 2
    previous = shellguard("restore", archive).stdout.split()[-1]
    assert (config.load().approvals.timeout, secrets.get("A"), config.load("work")) == (1, "old", config.Config())
    assert "Added 0 checkpoints and 0 log lines" in shellguard("restore", archive).stdout
    assert [entry["n"] for entry in log.entries("decisions")] == [1, 2]
    fsck()
    for name in ("second", "first"):
        shellguard("undo", "--yes")
        assert (project / name).read_text() == f"only copy of {name}"
    shellguard("restore", previous)
    assert config.load().approvals.timeout == 2


def test_a_backup_of_a_store_in_use_is_whole(home, project, monkeypatch):
    delete(project / "first")
    writer = threading.Thread(target=lambda: [delete(project / f"file{number}") for number in range(60)])
    writer.start()
    archives = [backup.create(home / f"{number}.tar.gz") for number in range(3)]
    writer.join()
    for archive in archives:
        monkeypatch.setenv("SHELLGUARD_HOME", f"{archive}.home")
        assert restore(archive).checkpoints == len(history.ids(open_store(Checkpoints()).objects)) > 0
        fsck()


@pytest.mark.parametrize(
    ("name", "kind", "data", "cause"),
    [
        ("config/../../escaped.yaml", tarfile.REGTYPE, b"", "not a shellguard backup"),
        ("/config/a.yaml", tarfile.REGTYPE, b"", "not a shellguard backup"),
        ("config/a.yaml", tarfile.SYMTYPE, b"", "not a shellguard backup"),
        ("backup.json", tarfile.REGTYPE, b"[]", "not a shellguard backup"),
        ("backup.json", tarfile.REGTYPE, b'{"format": 99}', "newer shellguard"),
    ],
)
def test_a_foreign_archive_changes_nothing(home, name, kind, data, cause):
    with tarfile.open(home / "a.tar.gz", "w:gz") as archive:
        for member, content in (("backup.json", b'{"format": 1}'), ("config/config.yaml", b""), (name, data)):
            info = tarfile.TarInfo(member)
            info.size, info.type = len(content), kind if member == name else tarfile.REGTYPE
            archive.addfile(info, io.BytesIO(content))
    with pytest.raises(ShellguardError, match=cause):
        restore(home / "a.tar.gz")
    assert not places.config_dir().exists()


@pytest.mark.parametrize("spoil", [lambda data: data[:-3], lambda data: data[:-8] + b"0" * 8, lambda data: b"text"])
def test_a_damaged_archive_changes_nothing(home, spoil):
    path = configure(home, "# old")
    archive = backup.create(home / "a.tar.gz")
    archive.write_bytes(spoil(archive.read_bytes()))
    path.write_text("# new")
    with pytest.raises(ShellguardError, match="damaged"):
        restore(archive)
    assert path.read_text() == "# new"


def test_a_backup_replaces_no_file(home):
    put(home / "thesis.md")
    assert "exists already" in shellguard("backup", "thesis.md", status=1).stderr
    assert (home / "thesis.md").read_text() == "text\n"
