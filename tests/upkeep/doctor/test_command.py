"""`shellguard doctor` as a whole: wrap, the gate, the store and the audit."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from shellguard import config, places
from shellguard.checkpoints import history
from shellguard.checkpoints.store import open_store
from shellguard.config.schema import Checkpoints
from shellguard.errors import ShellguardError
from shellguard.gate.gate import unavailable
from shellguard.upkeep import rc
from shellguard.upkeep.doctor import agents, audit, mend, store, wrapping
from tests.support.command_line import shellguard
from tests.support.waiting import PATIENCE

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def doctor(*arguments, status=0):
    return shellguard("doctor", "--timeout", PATIENCE, *arguments, status=status).stdout


def settings(text):
    places.private_dir(places.config_dir())
    places.config_file(None).touch(0o600)
    places.config_file(None).write_text(text)


def checkpoint(project):
    (project / "notes").write_text("unique")
    real = open_store(Checkpoints())
    draft = real.begin(label="rm notes", cwd=str(project), project=str(project), session="")
    draft.save([str(project / "notes")])
    (project / "notes").unlink()
    draft.seal()
    return real.objects


def test_a_healthy_system_passes_and_nothing_is_left(project, scratch, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(scratch))
    subprocess.run(["git", "init", "-q", scratch], check=True)  # the probe's project must not be taken for a part of it
    objects = checkpoint(project)
    before = history.ids(objects)
    report = json.loads(doctor("--json"))
    levels = {check["name"]: check["level"] for check in report["checks"]}
    assert report["healthy"] and levels["gate"] == ("note" if unavailable() else "ok")
    assert {levels[name] for name in ("bash", "zsh", "wrap", "checkpoints", "store", "config", "permissions")} == {"ok"}
    assert history.ids(objects) == before and not objects.names("drafts") and os.listdir(scratch) == [".git"]
    assert "Nothing is pending" in shellguard("approvals", "pending").stdout
    shellguard("undo", "--yes")
    assert (project / "notes").read_text() == "unique"


def test_fix_mends_and_checks_again():
    rc.remove(rc.file_of("zsh"))
    places.private_dir(places.config_dir())
    places.secrets_file().write_text(f"KEY={TOKEN}\n")
    places.secrets_file().chmod(0o644)
    assert "2 checks failed. `shellguard doctor --fix` mends 2." in doctor(status=1)
    said = doctor("--fix")
    assert "wrote the block in ~/.zshrc" in said and said.endswith("Healthy.\n")
    assert places.secrets_file().stat().st_mode & 0o777 == 0o600


def test_a_broken_config_fails_and_asks_nobody():
    settings(f"approvals:\n  mode: {TOKEN}\n")
    said = doctor(status=1)
    assert "config.yaml" in said and TOKEN not in said
    assert "Nothing is pending" in shellguard("approvals", "pending").stdout


def test_it_does_not_run_below_wrap(project):
    assert "outside `shellguard wrap`" in shellguard("wrap", "--", "shellguard", "doctor", status=1).stderr


def test_wrap_fails_where_its_hook_is_lost(scratch, home, monkeypatch):
    (home / "mine.sh").write_text("unset SHELLGUARD_WRAP\n")
    monkeypatch.setenv("BASH_ENV", str(home / "mine.sh"))
    with pytest.raises(ShellguardError, match="NOT guarded: bash -c"):
        list(wrapping.check_hooks(scratch, PATIENCE))


def test_the_gate_probe_fails_without_a_gate(scratch):
    with pytest.raises(ShellguardError, match="NOT guarded: /bin/sh"):
        wrapping._try(["--no-gate"], ["/bin/sh"], scratch, PATIENCE)


def test_a_system_without_a_gate_is_a_note(scratch):
    (result,) = wrapping.check_gate(scratch, PATIENCE, "it needs Linux")
    assert result.level == "note" and "sh -c" in result.detail


def test_the_sandbox_is_tried(scratch, project, monkeypatch):
    if subprocess.run(["shellguard", "wrap", "--backend", "sandbox", "true"], capture_output=True).returncode:
        pytest.skip("no sandbox here")
    settings("terminal: {backend: sandbox}")
    (result,) = wrapping.check_backend(scratch, PATIENCE, config.load(), unavailable())
    assert result.level == "ok"
    (scratch / "env").symlink_to(shutil.which("env"))
    monkeypatch.setenv("PATH", str(scratch))
    with pytest.raises(ShellguardError, match="needs bwrap"):
        list(wrapping.check_backend(scratch, PATIENCE, config.load(), unavailable()))


def read_only(objects, folder):
    if os.getuid() == 0:
        pytest.skip("root can write anyway")
    os.chmod(f"{objects.folder}/{folder}", 0o500)


def saved_file(objects):
    (blob,) = history.read_manifest(objects, next(history.newest_first(objects))).blobs()
    return objects.path(blob)


@pytest.mark.parametrize(
    "harm",
    [
        lambda objects: read_only(objects, "objects"),
        lambda objects: read_only(objects, "drafts"),
        lambda objects: os.rmdir(f"{objects.folder}/tmp"),
        lambda objects: objects.replace("format", b"99\n"),
        lambda objects: os.unlink(saved_file(objects)),
        lambda objects: os.truncate(saved_file(objects), 9),
        lambda objects: os.unlink(objects.path(history.commit_of(objects, history.ids(objects)[0]))),
    ],
)
def test_a_store_that_is_unusable_or_damaged(harm, project):
    objects = checkpoint(project)
    harm(objects)
    assert [result.level for result in store.check_store()] == ["failure"]


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("approvals: {mode: off}", "approvals.mode is off"),
        ("approvals: {unattended_mode: approve}", "approvals.unattended_mode approves"),
        ("checkpoints: {enabled: false}", "nothing can be undone"),
        (f"\napprovals: {{notify: 'push --token {TOKEN}'}}", "credential, in line 2"),
        (f"# was {TOKEN}", "credential, in line 1"),
        ("colour: blue", "colour"),
        ("security: {website_blocklist: {shared_files: [gone.txt]}}", "blocklist file"),
        ("security: {tirith_enabled: true, tirith_path: /gone/tirith}", "tirith"),
        *(
            (f"command_allowlist: [ls, '{glob}']", "entry 2 is broad")
            for glob in ("*", "rm *", "git *", "sudo *", "bash *")
        ),
        ("approvals: {permanent_allowlist: ['git.*']}", "entry 1 is broad"),
    ],
)
def test_the_audit_warns(text, finding):
    settings(text)
    (result,) = audit.check_config(config.load(), "/")
    assert result.level == "warning" and finding in result.detail
    assert TOKEN[:8] not in result.detail + result.remedy


def test_narrow_entries_pass():
    settings("command_allowlist: ['npm test*', 'rm -rf build*', {command: 'rm *', under: out}, {line: 'rm -r *'}]")
    assert [result.level for result in audit.check_config(config.load(), "/")] == ["ok"]


@pytest.mark.parametrize(
    ("path", "mode", "level"),
    [
        (lambda: places.config_file(None), 0o644, "warning"),
        (lambda: places.config_file(None), 0o666, "failure"),
        (lambda: places.private_dir(places.state_dir()), 0o755, "warning"),
    ],
)
def test_loose_permissions_are_found_and_closed(path, mode, level):
    settings("")
    path().chmod(mode)
    results = audit.check_permissions()
    assert [result.level for result in results] == [level]
    mend(results)
    assert path().stat().st_mode & 0o777 == mode & 0o700
    assert [result.level for result in audit.check_permissions()] == ["ok"]


def test_the_environment(monkeypatch):
    assert not list(audit.check_environment())
    monkeypatch.setenv("SHELLGUARD_YOLO_MODE", "1")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + "/none")
    yolo, path = audit.check_environment()
    assert "YOLO" in yolo.detail and "not on PATH" in path.detail


def test_a_connected_agent_whose_hook_is_disabled(home, project):
    (home / ".claude").mkdir()
    shellguard("connect", "claude")
    assert [(result.name, result.level) for result in agents.check()] == [("claude", "ok")]
    assert "connected: claude" in shellguard("status", status=1).stdout
    file = home / ".claude/settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"disableAllHooks": True}))
    (result,) = agents.check()
    assert result.level == "failure" and "disableAllHooks" in result.detail
    assert "disableAllHooks" in shellguard("status", status=1).stdout
